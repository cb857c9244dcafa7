// Package shrink looks for a smaller plan that fails for the same cause.
//
// A run is chaotic. Taking anything away moves every later event a little, so a
// smaller plan that has the bug may miss it by luck. Three things work against that.
// What comes after the failure is cut first, which moves nothing. A step that loses
// the one before it takes over the time at which that struck. And a candidate is
// tried again under other seeds of the noise. While many faults remain, it also
// leaps to a small cluster, where fewer suffice and a run costs less.
//
// Invariants:
//   - The plan that is returned has been run, and has failed for the cause.
//   - The search is a function of the plan and the budget. It asks for the first of
//     several candidates that fails, and counts only the runs up to that one.
//
// The package is pure: its caller runs the plans. Of Odradek it imports sim and plan.
package shrink
