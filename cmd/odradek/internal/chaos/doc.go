// Package chaos strikes a development cluster with faults, and says what it does.
//
// It stays within what a cluster promises to survive: one broker at a time, no
// disk is harmed, and the next fault waits until every replica is in sync again.
// So the faults and their lengths follow from the seed, and their moments do not.
package chaos
