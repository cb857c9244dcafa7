// Package state holds one partition of a stream application's store: what is committed
// lies on an [env.Shelf], and what is not yet is kept in memory, in front of that.
//
// Invariants:
//   - The shelf has exactly the committed records of the changelog below its [Checkpoint].
//   - So a failed commit needs no repair: the [Store] is dropped, and the shelf stays.
//
// The package is pure. Of Odradek it imports env and client.
package state
