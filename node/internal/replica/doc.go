// Package replica is one partition as a leader or a follower holds it: the log,
// the producers and their epochs, the high watermark and the policy of when to sync.
// Who leads and which replicas are in sync is for the caller to know.
//
// A [Partition] belongs to one shard, which drives it. It stages batches until
// [Partition.Write], and names the paths of a sync for the shard to start. With one
// sync in flight at most, all that arrives meanwhile shares the next. While it
// serves, it waits for the disk only in [Partition.Reconcile], [Partition.Restart]
// and [Partition.AllowGaps].
//
// Invariants:
//
//   - The high watermark is at most [Partition.Flushed], which rises only to where
//     fewer than flush.messages records below it are unsynced. While the partition
//     is open, only Reconcile and Restart lower either.
//   - The producers' state is a function of all that was appended, expiry aside. It
//     is saved with the recovery point, replayed from there and rewound by Reconcile,
//     so it outlives retention and never knows of a batch that was cut.
//   - A producer with an open transaction never expires.
//
// The package imports env, config, kafka, record, log and cleaner.
package replica
