// Package storage does the part of kafka-storage.sh that deployments depend on. A
// node formats its own directories when it first starts, so all that a format step
// leaves in them is the cluster id that it was given.
package storage
