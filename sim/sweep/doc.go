// Package sweep spreads runs over the cores: the seeds of a scenario in [Run], and
// ever smaller versions of a plan that fails in [Shrink].
//
// It is the one part of the simulator with goroutines and a real clock. Runs
// share nothing, so which seeds fail, and what they shrink to, does not depend on it.
//
// Of Odradek it imports only sim and checker.
package sweep
