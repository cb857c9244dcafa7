// Package fault kills, pauses and cuts off nodes that share one Go process.
//
// It stands between a program and realio: [Process.Wrap] gives each machine an
// env.Env whose steps and outgoing connections pass through here. Neither side
// knows of it, so a node that is not wrapped pays nothing.
//
// Every connection between two nodes was dialled by one of them, so a partition
// needs to hold up only that end. Clients dial from outside, and are never cut off.
package fault
