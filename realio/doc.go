// Package realio runs machines in the real world: on sockets, files, clocks
// and threads. It implements package env and holds no broker logic.
//
// A machine has no goroutine of its own. The goroutine that brings an event
// runs the machine if it is free, then the machines that it mailed, so an
// uncontended produce is one read, one append and one write without a hand-off.
// If the machine is busy the event waits in its inbox, and the goroutine that
// holds it takes all that has gathered as one run.
//
// It supports Linux and macOS.
package realio
