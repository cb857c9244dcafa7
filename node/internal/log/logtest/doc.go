// Package logtest is the small world in which the tests of log and replica run:
// a clock that stands still, memory that is poisoned when it is let go, and a
// logger that keeps its lines. The disk is the test's to bring.
//
// Only tests import it. It imports env, config and record.
package logtest
