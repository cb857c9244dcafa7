// Package client connects a command to a cluster with franz-go, taking the
// property names of Kafka's Java client.
//
// Kafka's clients retry for minutes, which suits a service. Someone at a
// terminal wants to hear at once that the address or the topic is wrong, so this
// package checks both before the work starts.
package client
