// Package protocol tests what a client sees on the wire, one request at a time
// and at every version. The long tests put the same cases to Apache Kafka, so
// what is expected here is known to be what Kafka does. That includes the rights that
// each API takes. It has no code but its tests.
package protocol
