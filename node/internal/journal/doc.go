// Package journal is a coordinator's side of the partition that it leads: it loads
// the log, appends what the coordinator decides, and holds the replies.
//
// A coordinator changes its memory as it decides. That is safe because a leader's
// log never loses a record, and because a journal lasts for one leader epoch: the
// next coordinator starts from the log alone.
//
// Invariants:
//   - It loads to the end of the log, and is ready only when the high watermark is
//     there too. So it knows all that a predecessor has acknowledged, and nothing that
//     could be taken back.
//   - A reply leaves once the high watermark has passed all that was written under
//     its key, whether or not its own request wrote anything.
//   - A reply that is to be confirmed waits for a batch that is later than its request.
//     So no successor had acknowledged anything by then.
//
// It also has what both coordinators need besides: timers, and the choice of a partition.
//
// It imports env, kafka, record and replica.
package journal
