// Package group is the coordinator of the groups in one partition of __consumer_offsets.
//
// A [Coordinator] does no input or output. It turns calls and the passing of time
// into outcomes: records for the log, and replies that must wait for them. The
// records are Kafka's.
//
// A group has committed offsets, and members of one of two protocols. In the classic
// one (classic*.go) all members meet at each rebalance, and one of them assigns. In
// the consumer protocol of KIP-848 (consumer*.go) the coordinator computes a target,
// and each member moves toward it at its own pace. Such a group takes classic members
// too (bridge.go), so a live group can change its protocol (migration.go).
//
// Invariants:
//   - A generation has one assignment, which is stored before any member has it.
//   - In the consumer protocol a partition has at most one owner. Another member gets
//     it only after that one has let go of it, or has been fenced.
//   - Only a member of the current generation commits, or one whose epoch is no older
//     than its hold on the partition (KIP-1251). Without members anyone may.
//   - An offset that is committed in a transaction counts from its marker on (pending.go).
//   - Every call is answered exactly once.
//
// It imports env, config, kafka, record, metadata, acl, pattern, journal and assignor.
package group
