// Package plan is what a simulated run is a function of: the nodes, their
// settings, the workload and the faults, as a value and as text.
//
// Text is a directive a line, and # starts a comment. docs/plans.md lists
// the directives. Parsing what a plan prints gives the same plan.
//
// The package is pure. Of Odradek it imports config, view, client, netsim, disksim, world and zookeeper.
package plan
