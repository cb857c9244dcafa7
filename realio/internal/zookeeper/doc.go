// Package zookeeper is env.Session on the client library go-zookeeper/zk.
//
// The library speaks the protocol. What it would do wrong for a broker is kept
// from it: it gets its connections from a dialer that paces the attempts, checks
// each handshake, and refuses once the session has ended, so it never opens a
// second one. And no watch depends on the library alone to survive a lost connection.
package zookeeper
