// Package election asks the controller for leaders, and prints what
// kafka-leader-election.sh prints.
package election
