// Package zookeeper is the metadata store on Apache ZooKeeper. It is a part of
// the controller's machine, on every broker.
//
// It keeps the broker's ephemeral znode, and races for /controller. The winner
// loads the whole tree into an image, and from then on turns each decision's records
// into writes. The znodes are Kafka's; what those lack is in a field "odradek", or
// under /odradek. docs/zookeeper.md shows the tree.
//
// The store is level-triggered. A watch only marks something as stale, a failed
// write leads to a read, and one request is under way at a time.
//
// Invariants:
//   - Nothing is written to a tree that is not this cluster's.
//   - Each write of a controller checks the version of /controller_epoch that its
//     election made, so it changes nothing once it has a successor (KAFKA-6082).
//   - Each also sets /odradek/last_write, so it cannot take effect twice, and
//     reading that tells whether it has.
//   - Writes go in the order of their records, and no record is split, but for the
//     sweeping of a deleted topic. So the tree is always a prefix of what was decided.
//   - A position starts with the controller epoch, so an older controller's is lower.
//
// It imports env, config, view, kafka, frozen, acl, auth, quota and metadata.
package zookeeper
