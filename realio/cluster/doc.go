// Package cluster runs a real cluster inside one Go process, for a test or for
// odradek dev. Its nodes are those of odradek server: they talk over loopback
// sockets and keep their data in files.
//
// Nodes have the ids 1 and up. All are brokers, and the first three are voters
// too, or only the first if there are fewer. Unless overridden, a topic has up to
// three replicas, and with three min.insync.replicas is 2. Each serves the schema registry.
//
// A test can kill, restart, pause and isolate nodes. The nodes run the same code
// as ever, and cannot tell these faults from real ones. Package clustertest ties
// a cluster to a test in one call.
package cluster
