// Package simulation runs the simulator as a test: a fixed slice of every
// scenario's seeds, every plan under scenarios, the odradek sim command, and a
// user's test in a module of its own.
// The build tag long makes the slices larger.
//
// The package has only tests.
package simulation
