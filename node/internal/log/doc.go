// Package log keeps one partition's batches on disk, in Kafka's layout: it owns
// the segments, their indexes, the leader epochs, which transactions are open
// and which were aborted, and the recovery point.
//
// A batch is staged by [Log.Append], written by [Log.Write], synced between
// [Log.BeginSync] and [Log.EndSync], and at last covered by a checkpoint, after
// which no restart reads it again. When to sync is for the caller to decide, and
// so is how far the high watermark goes. [Log.Truncate] takes batches back,
// [Log.Trim] gives up the oldest, and a [Cleaning] swaps in compacted segments.
//
// Invariants:
//
//   - Each segment begins where the last one ends. Its batches are consecutive, but
//     for gaps up to [Compacted].Sparse. Epochs never fall.
//   - A segment's files go only when the durable recovery point no longer names them.
//   - The log start offset is at most the high watermark.
//   - The files recovery-point and synced-end name only synced data. A flaw
//     before what they name is a [DamageError], and nothing is cut. A flaw
//     behind it is a torn tail.
//   - The high watermark is a boundary between written batches, and only a
//     truncation lowers it.
//   - A transaction is open from its producer's first transactional record to its next
//     marker. Appending, copying, recovering and rebuilding all apply that one rule.
//   - A truncation is durable before anything is written behind it.
//   - An index is a cache. It is believed only as far as its checksum in the
//     recovery point holds, and is otherwise rebuilt from its segment.
//   - After a failed write or sync, no checkpoint is made.
//
// The package imports env, config, kafka, record and wholefile.
package log
