// Package quorum is the metadata store on Raft: go.etcd.io/raft over a
// write-ahead log, with up to 7 voters. docs/quorum.md tells how a quorum is
// founded and how a voter rejoins.
//
// It orders and commits opaque decisions. Its invariants:
//
//   - A vote or an entry counts only once it is synced.
//   - A voter's identity lives and dies with its log, so one that has lost its
//     promises cannot pass for the voter that made them.
//   - Who a voter is, is learned only by dialing its configured address.
//   - Only a leader's Raft is ticked. The library draws its election timeout from
//     the system, so elections are timed here.
//
// It imports env, view, kafka, metadata, peer and wholefile.
package quorum
