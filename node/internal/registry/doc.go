// Package registry is a schema registry without a world: the state that the records of
// _schemas make, and Confluent's REST API as decisions over it.
//
// A request becomes a response and records, and the state changes only by applying records.
// The response counts once those are stored directly behind the ones that made the state.
//
// Invariants:
//   - A new id is above every id that a record has ever had, also one that has been compacted away.
//   - The state at the end of the log is the same whichever superseded records were passed over.
//   - No version is deleted while one that can be read refers to it.
//   - The work for one request is bounded.
//
// The files api_*.go are the API, and api.go is its table with the right that each route takes.
//
// It imports acl, http1 and schema.
package registry
