// Package produce sends lines of text to a topic, reading them as
// kafka-console-producer.sh does. Unlike that tool it fails when a record is
// not acknowledged.
package produce
