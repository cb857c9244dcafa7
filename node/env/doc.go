// Package env is everything that a machine may know of the world: a clock,
// randomness, a network, a disk, mail, memory, a logger and ZooKeeper.
//
// A [Machine] owns its state, runs one step at a time and never blocks. It
// reaches the world only through the [Env] that it was built with, and only
// from inside its own steps. Package realio implements Env with sockets, files
// and threads. Packages sim, netsim and disksim implement it with a seed. One
// contract suite, in scenarios/contract, holds both to the comments here.
//
// The package imports nothing else of Odradek. Its interfaces are for calling:
// they gain methods as the node grows, so implement them only by embedding one.
package env
