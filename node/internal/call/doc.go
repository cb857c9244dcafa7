// Package call is what a broker and the active controller say to each other.
//
// A [Request] and its [Reply] travel as JSON in the private API peer.Controller,
// whose header has their version. A reader ignores fields that it does not know.
// A broker repeats a request until it has the reply, perhaps to another
// controller, and an old copy may arrive late, so each is safe to repeat.
//
// It imports kafka and metadata.
package call
