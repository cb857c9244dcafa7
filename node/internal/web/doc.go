// Package web is a node's HTTP listener: one machine for each connection, which reads
// requests, finds out who sends them, and lends each to the machine of its [Route].
//
// Invariants:
//   - A connection has one request at a time, and ends only when that has come back.
//   - No body is kept before its sender has logged in, nor beyond its route's limit.
//   - Each request logs in for itself, by the newest image.
//   - A page of another site can neither write, nor read by pointing its own name at the node.
//   - Whatever waits for a client has a deadline.
//
// It imports env, config, acl, auth, metadata, warden and http1.
package web
