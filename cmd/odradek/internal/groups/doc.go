// Package groups lists, describes and deletes consumer groups, and resets their
// offsets. It prints what kafka-consumer-groups.sh does.
package groups
