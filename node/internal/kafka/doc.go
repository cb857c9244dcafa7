// Package kafka is the vocabulary that the node's packages share: a distinct
// type for each number that must not be mixed with another, and Kafka's error
// codes. It imports nothing else of Odradek.
package kafka
