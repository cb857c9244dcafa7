// Package rig runs real processes for tests and benchmarks: the odradek binary,
// Apache Kafka, and the outside clients that scenarios/install-peers.sh installs.
// A [Broker] is one process, a [Cluster] several, and an [Ensemble] is ZooKeeper.
// Everything listens on loopback.
//
// Tests come in three tiers, by build tag:
//
//	(none)       needs only Go
//	peers        adds a short test with each outside peer
//	peers,long   adds the full matrices and the outside suites
//
// A test skips when its peer is missing, and fails instead when CI is set.
//
// The functions that take a [testing.TB] clean up after themselves. The others
// return errors, and serve programs too.
package rig
