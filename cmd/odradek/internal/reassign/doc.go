// Package reassign proposes, starts, follows and cancels moves of partitions
// between brokers, with the files and the output of kafka-reassign-partitions.sh.
// It also balances a cluster and drains brokers, with the fewest moves.
package reassign
