// Package verify runs package workload on a topic that it creates for the purpose,
// and puts the verdict in words. It names no other topic in any request.
package verify
