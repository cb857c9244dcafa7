// Package sweep runs the seeds of a scenario on every core.
//
// It is the one part of the simulator with goroutines and a real clock. Runs
// share nothing, so which seeds fail does not depend on it.
//
// Of Odradek it imports only sim.
package sweep
