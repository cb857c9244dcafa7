// Package client is a Kafka client that lives inside a machine, so it runs
// under the simulator as it does on real sockets. An ordinary Go program is
// better served by franz-go.
//
// The machine that owns a [Client] passes its events to Step, calls Flush at
// the end of its own, and includes Deadline in its own. Calls only note what is
// wanted, and requests leave in Flush. Callbacks run inside Step or Flush, and
// may call the client again.
//
// Invariants:
//   - Every callback of a call runs exactly once, unless the client is closed first.
//   - A batch is stored at most once, and those acknowledged with acks=all are in the order given,
//     unless [Options] ask for retries without idempotence.
//   - It never goes back to a leader epoch older than one that it has seen.
//   - A [Member] tells its coordinator that a partition is free only after its listener has released it.
//   - A [Transaction] commits only if each of its batches, and its offsets, were acknowledged.
//   - A reply that breaks the protocol is logged as an error, and is not used.
//
// The package is pure. Of Odradek it imports env, config, kafka, auth, record and assignor.
package client
