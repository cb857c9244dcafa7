// Package netsim is a simulated network of byte streams, an [env.Network] for
// each machine on each [Host].
//
// A stream behaves as TCP does. Its bytes arrive late and in arbitrary pieces,
// but in order and once. A reader that does not read stalls its writer. A host
// whose process died closes its streams, while one that lost power says nothing
// until a peer sends to it again. A file range is read when it is transmitted,
// which may be long after Send.
//
// An [Obstacle] blocks, delays or throttles one direction between some hosts.
// Partitions of every shape are made of those. A [Wire] meets them too, and
// carries calls for a model of another program.
//
// Events are as few as package env allows: none repeats a Readable that a
// machine has not read to the end of, so a lost wake-up becomes a hang.
//
// A call that breaks a precondition of package env panics.
//
// The package is pure, and imports nothing of Odradek but node/env.
package netsim
