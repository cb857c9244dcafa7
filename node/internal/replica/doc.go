// Package replica is one partition as its leader holds it: the log, the
// idempotent producers, the high watermark and the policy of when to sync.
//
// A [Partition] belongs to one shard, which drives it. It never waits: it stages
// appends until [Partition.Write], and names the paths of a sync for the shard to
// start. With one sync in flight at most, all that arrives meanwhile shares the next.
//
// Invariants:
//
//   - The high watermark never falls while the partition is open. It covers only
//     written batches, and rises only to where fewer than flush.messages records
//     below it are unsynced.
//   - The producers' state is a function of the log, expiry aside. It is saved
//     with the recovery point and replayed from there, so it never knows of a
//     batch that recovery has cut.
//
// The package imports env, config, kafka, record and log.
package replica
