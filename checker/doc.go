// Package checker judges what clients saw of a Kafka cluster.
//
// A [History] is plain data: what was asked, what was answered and when, and
// what each log held at the end. It may come from a simulated run or from real
// processes. [Check] looks in it for the anomalies of Jepsen's Kafka workload,
// and has porcupine search for an order of each partition's operations that a
// single log could have served, of each topic's changes that a single
// controller could have made, of the commits of each group's offset in a partition,
// and of the writes to each of ZooKeeper's znodes. Each transaction must be whole
// or absent in the final logs, and read_committed must show only those that are whole.
//
// It assumes producers that are idempotent or never retry, values that are unique
// within a partition, and logs that start at offset 0 and are not compacted.
//
// A verdict depends on the history alone. The search has a budget of steps, not
// a timeout, and a search that spends it is a violation, never a pass.
//
// The package imports nothing of Odradek.
package checker
