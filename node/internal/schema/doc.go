// Package schema is a schema as a registry holds it, in any of the three formats: its
// references, its parsed form, and the frame by which data names it.
//
// Invariants:
//   - Parsing and comparing take bounded time and memory, and give the same answer on every run.
//   - Nothing that a schema names is fetched or read. All that it may use is in its [Resolved].
//
// It imports the packages under it, one for each format.
package schema
