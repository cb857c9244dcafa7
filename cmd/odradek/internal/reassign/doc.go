// Package reassign proposes, starts, follows and cancels moves of partitions
// between brokers, with the files and the output of kafka-reassign-partitions.sh.
package reassign
