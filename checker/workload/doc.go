// Package workload puts a checked load on one topic of a real cluster, of any
// kind that speaks Kafka's protocol. It is the heart of odradek verify, and of the
// tests with real processes.
//
// Producers write unique values and a consumer follows them, all with franz-go,
// while a [Recording] notes each call and answer. [Recording.Finish] reads the
// logs back and has package checker judge the history.
//
// Faults may go on meanwhile. A deposed leader would give too short a log, so no
// broker is asked where the log ends: a last record is written to each
// partition with acks=all, and everything up to that one is read.
//
// The topic must be empty at first, have no other writer, and be neither
// compacted nor trimmed. The whole history is kept in memory.
package workload
