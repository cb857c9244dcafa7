// Package broker serves Kafka's clients with two kinds of machine.
//
// A connection owns one socket: framing, decoding, batch validation, fetch
// sessions, long polls and the order of replies. A shard owns a share of the
// partitions: their logs, who waits for them, their syncs, and for those that it
// follows a feed from each leader. It runs the coordinators of the partitions of
// __consumer_offsets and __transaction_state that it leads. A connection sends a
// shard an errand, and gets the same errand back with the results in it.
// Whatever changes the metadata goes to the control machine as a [Proposal].
// A schema registry reaches the leader of _schemas through a [Visitor].
//
// The files api_NN_*.go are the protocol's index, by API key, and apis.go is its
// table, with each API's [rule]. The files connection*.go and shard*.go are the two machines.
//
// Invariants:
//   - Replies leave in the order of their requests. Produce requests overlap;
//     any other request starts when all before it are answered, and holds back
//     all after it.
//   - Nothing but a login is served before one, and rights are judged by the newest image.
//   - A record is acknowledged to acks=all, and reaches a consumer, only below the
//     high watermark.
//   - A transaction begins in a partition only while its coordinator owes that a marker.
//   - A follower asks for an offset only when it vouches for all before it.
//   - Every errand comes back, and a connection ends only when none is away, so
//     each buffer and pin has one owner who releases it.
//
// It imports env, config, view, kafka, wire, peer, call, record, replica, cleaner, isr, metadata,
// journal, group, txn, controller, datadir, space, steward, auth, acl, quota, warden, vitals and health.
package broker
