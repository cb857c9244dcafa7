// Package table prints the columns of the commands that show groups and transactions.
package table
