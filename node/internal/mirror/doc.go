// Package mirror copies topics, their settings and ACLs, and the offsets of their groups from
// one cluster to another. It is a client of both, and keeps all that it must remember in a
// compacted topic on the target.
//
// A flow is one direction. Its work is done by a session, which begins by fencing all other
// holders of the flow's transactional id and reading that topic, and ends at the first
// transaction that fails. So there is one way to recover, be it from a timeout or from kill -9.
//
// A session surveys both clusters for topics, reads each partition into a lane, and moves what the
// lanes hold in rounds. A round is one transaction. It has the records and their checkpoints; or,
// where offsets are kept, only the checkpoints, and the records are placed once those are committed.
//
// Invariants:
//   - Nothing is written to a partition before its checkpoint is committed, and it gets
//     its first checkpoint only while it has no records of anybody else's.
//   - A checkpoint names both topics by id, and the source's leader epoch. So a source
//     that is no longer the log that was copied is never continued.
//   - A group's offset is translated by committed checkpoints alone, and never to a later record.
//   - No record is passed over while the source has it.
//
// The package is pure. Of Odradek it imports env, config, client, record and pattern.
package mirror
