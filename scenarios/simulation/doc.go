// Package simulation runs the simulator as a test: a fixed slice of every
// scenario's seeds, every plan in scenarios/plans, and the odradek sim command.
// The build tag long makes the slices larger.
//
// The package has only tests.
package simulation
