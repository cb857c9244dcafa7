// Package spill sorts any number of items in bounded memory, and keeps the latest
// of each key.
//
// It is an external merge sort. What fits in memory is sorted there and written out
// as a run, and runs are merged, as many at a time as have room for a block each. With
// 64 MiB that is a thousand runs, so an item is written and read once up to some
// 30 GiB of keys, and twice up to 30 TiB.
//
// Items with the same rank are told apart by their keys, so a rank may be any hash.
// Each block on the disk has a checksum. The files are never synced: they mean
// nothing to another process.
//
// The package imports env, kafka and record.
package spill
