// Package formats keeps small data directories and a ZooKeeper tree as releases
// have written them, and tests that this one opens each whole. A fixture is never
// changed or removed. docs/formats.md says when to add one. It has no code but its tests.
package formats
