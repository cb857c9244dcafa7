// Package sim runs Odradek's own node code, with real Kafka traffic, in a
// simulated world of crashes, power cuts, pauses, partitions, bad disks and lost
// ZooKeeper sessions, and says whether it kept its promises.
//
// A run is a function of its [Plan]. It has a phase of faults, then heals, and
// then has a bounded time to serve every client again. Four judges watch it:
// the machines' own assertions, the clients, an oracle that sees every machine
// and disk, and package checker over the whole history.
//
// A run is pure and uses one goroutine. Package sweep runs many at once.
//
// The package joins node to netsim and disksim, and imports checker.
package sim
