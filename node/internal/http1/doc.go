// Package http1 is the messages of HTTP/1.1, for machines at either end of a stream.
//
// It is strict where two readers could disagree on the end of a message: a length beside
// chunks, two lengths, a folded line and a bare line feed are all refused.
//
// It imports env.
package http1
