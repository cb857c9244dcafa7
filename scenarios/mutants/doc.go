// Package mutants judges the simulator's judges. Each mutant removes one of the
// node's protections, and a plain sweep of the default scenario must notice, with
// a failure that shrinks to a few faults. A mirror's are left to swarm-mirror.
//
// A mutant is a text substitution that go build -overlay applies, so the node
// has no switch for it. One whose text is no longer in the source fails at once;
// the build tag peers sweeps a few of them, and long all.
//
// The package has only tests.
package mutants
