// Package clustertest gives a Go test a real cluster in one call.
//
//	c := clustertest.Start(t, 3, "num.partitions=6")
//	// Give c.Bootstrap() to the code under test.
//	c.Kill(1)
//	c.Settle()
//
// It is package cluster on free ports and in a temporary directory, with failures
// reported to the test. Nodes have the ids 1 and up.
package clustertest
