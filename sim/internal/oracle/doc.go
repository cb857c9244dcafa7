// Package oracle is the judge that sees everything: each machine's view after
// each of its runs, and each disk. It fails a run at the first moment at which an
// invariant of replication or of the metadata store does not hold, which is mostly
// long before a client could tell.
//
// It keeps the committed log of every partition: all that has been below a high
// watermark. That log may lose its end in two cases only, and each starts a new
// era of it: an unclean election that was allowed, and the loss of unsynced or
// wiped records on as many replicas as min.insync.replicas.
//
// It also names the situations that a run gets into, for plans to wait for and to expect.
//
// The package is pure, and changes nothing that a machine can see. Of Odradek it
// imports env, config, view, client, disksim, checker, plan, world and zookeeper.
package oracle
