// Package quota is Kafka's client quotas (KIP-13, KIP-546, KIP-612): the [Table] that says
// whose rate is what, and the [Bucket] that turns use into a wait.
//
// A table is immutable, and a part of the metadata image. The warden owns the buckets.
//
// It imports env, config, kafka and frozen.
package quota
