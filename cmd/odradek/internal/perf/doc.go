// Package perf puts a load on a topic of any cluster that speaks Kafka's protocol,
// and reports its rate and the percentiles of its latency.
package perf
