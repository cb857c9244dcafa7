// Package registrar is the machine that serves a broker's schema registry.
//
// Every broker with an HTTP listener has one, with its own copy of the state, and any of them takes
// writes. None is elected. It catches up with the leader of _schemas, decides, and has that leader
// append the records only if the log still ends where it has read to. If not, it decides again.
//
// Invariants:
//   - The state is made of committed records alone, its own included.
//   - A request is decided over all that the leader had committed when it arrived, and a write is
//     answered once it is committed.
//   - "Not found" is said only after a leader has committed something since the request arrived.
//     So a deposed one cannot deny an id that its successor has given out.
//   - Only the schema of an id, which never changes, is served without a leader.
//   - A deletion whose fate is unknown is not decided again: "the latest" may be another by then.
//
// It imports env, kafka, record, metadata, broker, http1, web and registry.
package registrar
