// Package acl is Kafka's model of access control (KIP-11, KIP-290): a [Table] of who is
// allowed or denied what, the filters that select from it, and the [Judge] that reads it.
//
// A table is immutable, and a part of the metadata image. Judging a request costs a few
// lookups, however many ACLs there are, and allocates nothing.
//
// It imports config, kafka and frozen.
package acl
