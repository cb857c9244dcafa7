// Package schemaclient is a client of a schema registry, ours or Confluent's, that lives inside a machine.
//
// The machine passes its events to Step, calls Flush at the end of its own, and includes
// Deadline in its own. Calls only note what is wanted. Callbacks run inside Step or Flush,
// and may call the client again.
//
// Invariants:
//   - Every callback runs exactly once, unless the client is closed first.
//   - Requests leave one at a time, in order. All are safe to repeat.
//   - A failure that may pass is retried at the next URL until the timeout. A refusal is an [*http1.Error].
//
// It keeps no schemas: that is for its caller.
//
// It imports env, http1, registry and schema.
package schemaclient
