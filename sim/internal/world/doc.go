// Package world implements package env with a seed: simulated time, hosts with
// a clock, a disk and a network, and the processes and machines that run on
// them. It knows nothing of Kafka.
//
// It uses the freedom that env leaves. A run has any number of steps, mail is
// late and overtakes that of other pairs, syncs finish in any order, and a
// released buffer is poisoned.
//
// Invariants:
//   - What happens is a function of the seed and of the calls made to the package.
//   - Each random stream is named by purpose and host, so a draw for one leaves the others alone.
//   - Tracing changes nothing.
//
// The package is pure. Of Odradek it imports env, netsim and disksim.
package world
