// Package clients holds the tests in which unchanged Kafka clients and tools meet
// the real odradek binary. Package rig describes their tiers.
//
// Every client makes the same round trip: it creates a topic, produces a sample
// and reads it back by assignment. Then franz-go reads the topic as a second
// witness, and the segment file is checked for the codec, because a client that
// thinks a broker too old stops compressing without a word.
//
// Transactional producers likewise share one play. Kafka Streams and Kafka Connect
// are killed until a transaction of theirs is aborted, and must still be exact.
//
// Each client also gets in at a broker with ACLs in every way that it knows, and
// writes to a topic that is open to its user alone.
package clients
