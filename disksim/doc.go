// Package disksim is a simulated disk: an [env.Disk] in memory that knows what
// has been synced and what has not.
//
// Every file and directory has two states, the one in the page cache and the
// durable one, and a journal of the changes between them. A sync moves the
// changes made before its call to the durable side, when it finishes.
// [Disk.Crash] ends the process and keeps the page cache. [Disk.PowerCut] keeps
// a random part of each journal, and nothing else.
//
// A disk needs no scheduler. What a real one does in the background waits as a
// [Job] until its owner finishes it, and [Disk.Settle] finishes all of them.
//
// A call that breaks a precondition of package env panics, since a real disk
// would forgive it on most days.
//
// The package is pure, and imports nothing of Odradek but node/env.
package disksim
