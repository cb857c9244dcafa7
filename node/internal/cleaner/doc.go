// Package cleaner compacts logs: of the records with one key, it leaves the latest.
//
// A [Job] is one pass over a log's sealed segments, in three phases.
//
//  1. It reads every key, with its offset, into a sorter.
//  2. That gives back the latest offset of each key. A second sorter puts them in order.
//  3. It reads the segments again alongside those offsets, and keeps the records that
//     they name. A segment that loses nothing, and is too large to merge, is skipped.
//
// Both sorters spill to the disk, so one pass cleans any number of keys in the same
// memory. Keys are compared whole, and their hash only makes that rare.
//
// A node has one [Machine], which reads, decompresses and sorts, so that no shard has
// to. It never touches a partition's directory: the job travels to the shard with each
// slice of output, and the shard writes and swaps it in [Job.Deliver].
//
// Invariants:
//
//   - A record goes only if a later one of the same pass has its key, or if it is a
//     tombstone that an earlier pass has stamped, whose horizon has come and which
//     every replica has synced.
//   - The last batch of a segment or an epoch, and those that a producer's state names,
//     stay as empty headers. So a copy of the log has the same epochs and producers.
//   - A pass ends before the first transaction that is not decided. Aborted records
//     go at once, and replace nothing.
//   - A marker stays while its transaction has a record, and while a producer's state
//     names it. From the pass after that, it is treated as a tombstone.
//
// The package imports env, config, kafka, metadata, record, log and spill.
package cleaner
