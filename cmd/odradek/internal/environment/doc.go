// Package environment reads a node's settings from KAFKA_ variables and
// CLUSTER_ID, by the rules of Apache Kafka's container image.
//
// Outside a container such variables have other owners too, so one that names no
// setting is passed over. No value is ever cited: it may be a password.
package environment
