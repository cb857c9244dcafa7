// Package txn is the coordinator of the transactional ids in one partition of
// __transaction_state, and the notes that it exchanges with partitions' leaders.
//
// A [Coordinator] does no input or output. As the groups' does, it turns calls and
// the passing of time into records, which are Kafka's, and replies that wait for them.
//
// A transaction is a two-phase commit. A leader sends a [Claim] before it lets a
// producer begin on its partition. The end is decided by one record, PrepareCommit or
// PrepareAbort. Then a [Mark] goes to each partition until that has a replicated
// marker, from this coordinator or from its successors.
//
// Invariants:
//   - No marker is sent before the decision is replicated, and a decision never changes.
//   - An id has one transaction at a time. Calls for the next wait for the last marker.
//   - Only a producer's own request brings back an epoch that was taken from it. An
//     abort that it has not asked for raises the epoch, so the markers fence it.
//   - Every call is answered exactly once.
//
// It imports env, config, kafka, record, metadata, pattern and journal.
package txn
