// Package client connects a command to a cluster with franz-go, taking the
// property names of Kafka's Java client.
//
// Kafka's clients retry for minutes, which suits a service. Someone at a
// terminal wants to hear at once that the address, the login or the topic is
// wrong, so this package checks them before the work starts. Its errors never
// hold a password, a key or a token.
package client
