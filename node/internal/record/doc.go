// Package record reads, checks and builds record batches of magic 2, the unit
// that producers send, logs store and consumers fetch.
//
// A [Batch] is a view of bytes and is never decoded into a struct, so it can be
// checked in the buffer that it arrived in, patched there and written from
// there. [Codecs.Admit] is the one gate between a client's bytes and a log:
// whatever passes it, every consumer can read.
//
// No input makes the package panic, and none makes it allocate more than a
// stated cap. It imports env, config and kafka.
package record
