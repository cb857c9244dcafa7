// Package operations tests what an operator uses: the console, the metrics, the status, and changes of a cluster's nodes.
package operations
