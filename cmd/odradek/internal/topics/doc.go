// Package topics creates, lists, describes, grows and deletes topics, and prints
// what kafka-topics.sh prints.
package topics
