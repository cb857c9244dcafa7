// Package isr is what a partition's leader knows of its followers: how far each
// has fetched, which records may be committed, and who should join or leave the
// in-sync replicas. It does no input or output.
//
// Invariants:
//   - A record is committed only when the ISR has at least MinISR members, and each
//     replica that the controller may count as in sync has fetched it.
//   - A follower is proposed only when it holds all that any leader has committed.
//   - The ISR is only ever taken from the metadata. A proposal stands until the
//     partition's epoch has moved, after which the controller can no longer grant it.
//
// It imports env, kafka, metadata and call.
package isr
