// Package catalog is what one instance of a stream application knows of a schema registry.
//
// Operators cannot wait, so all that they will need is asked for when a task opens, and the task
// starts when the catalog is [Catalog.Ready]. Only a record that is read can name a schema that
// nobody has foreseen. Its serde returns [ErrPending], and the record stays at the head of its input.
//
// Invariants:
//   - A registry that does not answer is waited for. Only its word that there is no such schema makes a record bad.
//   - Any other refusal is [Catalog.Err], which stops the instance.
//
// The package is pure. Of Odradek it imports env, serde, schema, and the registry with its client.
package catalog
