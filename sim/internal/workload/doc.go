// Package workload is the clients of a simulated run: an administrator, an operator,
// producers, fetchers, members of groups, transactional writers, tenants, hogs,
// a churner for each topic that churns, and the auditor that reads everything back. Each is a process on a host of its own, and
// speaks real bytes through package client.
//
// They share one [Workload], as the threads of a test harness would. It keeps
// the history for package checker, and never touches a node. Only to tell a
// fresh answer from a stale one, or an allowed loss from another, does it ask the oracle.
//
// A mirror is the program of package mirror itself, and the oracles of both clusters judge its copies.
//
// The package is pure. Of Odradek it imports env, config, view, client, mirror, streams, netsim, checker, plan, oracle and world.
package workload
