// Package transactions shows transactions and producers, finds those that hang,
// and aborts them. Its columns are those of kafka-transactions.sh.
package transactions
