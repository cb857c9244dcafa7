// Package acls lists, adds and removes a cluster's ACLs, and prints what
// kafka-acls.sh prints, but in order.
package acls
