// Package zookeeper is a model of a ZooKeeper ensemble and of its client, an
// env.ZooKeeper for every machine of a world.
//
// It does not run ZooKeeper's protocol. There is one log, to which a leader
// appends while it reaches a majority. Each server applies it to a tree of its
// own, late, and answers reads from that. A server that is cut off goes on
// answering reads and pings for a few ticks, while its sessions run out.
//
// Invariants:
//   - Only a leader with a majority commits a write or expires a session, and a new leader restarts every session's timer.
//   - A write lands only while its session lives, but may do so long after its connection was lost.
//   - A session never reads a state older than one that it has seen.
//
// The package is pure, and knows nothing of Kafka.
package zookeeper
