// Package quorum is the metadata store on Raft: go.etcd.io/raft over a
// write-ahead log. So far a quorum has one voter, which needs no ticks and sends
// no messages.
//
// It orders and commits opaque decisions. Its invariant is Raft's: a vote or an
// entry counts only once it is synced.
//
// It imports env, kafka, metadata and wholefile.
package quorum
