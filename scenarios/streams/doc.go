// Package streams tests the stream library as its users meet it: beside Java's
// Kafka Streams, on real brokers, under the simulator, and from another module.
package streams
