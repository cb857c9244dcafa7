// Package simtest puts an application's own clients and promises through simulated
// faults under go test. It has rapid draw the faults, and shrink those that break a promise.
//
//	simtest.Check(t, simtest.Plans(t, cluster), app)
//
// The cluster is the text of a plan, and the app sets up a [sim.App]. The flags and
// variables of rapid apply, such as -rapid.checks=1000 and RAPID_SEED.
//
// Of Odradek it imports sim and plan. All runs are on the caller's goroutine.
package simtest
