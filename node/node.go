// Package node is an Odradek node as pure state machines: one control machine, a
// voter, a shard for each share of the partitions, and one machine for each connection.
//
// Nothing under this directory has a goroutine, a lock, a clock, a socket or a
// file of its own, or depends on the order of a map. All of that comes from
// package env, so the same code serves clients under package realio and replays
// a seed under package sim. It imports neither of them.
package node

import (
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/control"
)

// New returns the first machine of a node with these settings. It starts the
// others, shuts them down on a Stop event, and halts the process with an error
// when the node cannot go on.
func New(settings *config.Server) env.Program {
	return func(e *env.Env) env.Machine { return control.New(e, settings) }
}
