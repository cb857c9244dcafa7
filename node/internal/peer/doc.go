// Package peer is how one node calls another: the private APIs' keys, a [Link]
// that frames requests and replies and logs in as Kafka's clients do, and the [Letter] in which
// a request reaches the voter.
//
// The private APIs are not advertised. Each request carries [Version] in its
// header, and each node tells the others the newest that it speaks, so a later
// release knows how to address an earlier one.
//
// It imports env, config, auth and wire.
package peer
