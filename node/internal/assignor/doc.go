// Package assignor shares out partitions among the members of a consumer group (KIP-848).
//
// An assignor is a function. Each partition of a topic goes to exactly one of
// that topic's subscribers, and members beyond the partitions get nothing.
//
// It imports nothing of Odradek.
package assignor
