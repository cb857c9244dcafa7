// Package conformance sends the same drawn requests, valid and invalid, to Odradek
// and to Apache Kafka, and compares the replies field by field. Each difference
// must be one of those that docs/compatibility.md gives a reason for. It has no
// code but its tests.
package conformance
