// Package streams processes Kafka topics as streams and tables, in the manner of Kafka Streams.
//
// A [Builder] describes a [Topology]. Methods keep the types of keys and values, and
// functions change them. The same topology then runs in three places: in production by
// package odradek/realio/streaming, without a broker in a [Driver], and under the
// simulator's faults by package odradek/sim. docs/streams.md is the manual.
//
// The functions that a topology is given run on an instance's one thread. They should
// not block, and several instances in one process may call them at once.
//
// Invariants:
//   - A task's state, its clocks included, and its input offsets are committed in one
//     transaction. With [ExactlyOnce] its output is too.
//   - A shelf holds only what was committed, so nothing is ever undone: after any
//     failure an instance drops its client and its tasks, and joins its group anew.
//   - An instance has nothing uncommitted while its group rebalances.
//
// The package is pure. Of Odradek it imports env and client, and the registry's client.
package streams
