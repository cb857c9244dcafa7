// Package datadir owns the top level of a node's directories: their locks,
// their meta.properties, the mark of a clean shutdown, and which partition
// directories they hold.
//
// Its rule is that data is removed only on proof that its topic was deleted, or
// its partition reassigned. A directory that is not this node's is refused before anything is written to
// it, and entries that are not Odradek's are left alone.
//
// It imports env, config, kafka, metadata, log and wholefile.
package datadir
