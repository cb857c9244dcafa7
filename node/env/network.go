package env

import "errors"

// The errors of a network, for errors.Is. A stream that the peer closed ends with io.EOF.
var (
	ErrAddressInUse = errors.New("address already in use")
	ErrRefused      = errors.New("connection refused")
	ErrReset        = errors.New("connection reset")
)

// Network makes TCP connections. An address is host:port, with an IPv6 host in
// brackets.
type Network interface {
	// Listen binds an address. An empty host means every interface, and port 0
	// a free port. Connections wait in the backlog until [Listener.Accept].
	Listen(address string) (Listener, error)
	// Dial returns a connection that belongs to the calling machine. Sends wait
	// until it is established, and a failure to connect is the error of Read.
	Dial(address string) Conn
}

// A Listener is a bound address.
type Listener interface {
	// Port is the port that was bound.
	Port() int
	// Accept gives each connection, from now on, to a new machine built by serve.
	Accept(serve func(*Env, Conn) Machine)
	// Close frees the address. Accepted connections stay open.
	Close()
}

// A Conn is a byte stream. Only the machine that it belongs to may use it, and
// no call blocks. Conns can be compared with ==.
type Conn interface {
	// Read takes up to len(p) bytes of what has arrived; p is not empty. It
	// returns bytes or an error, never both, and 0 and nil when it has neither.
	//
	// A [Readable] event follows the first arrival, and the first one after each
	// Read that returned 0 and nil. So a machine pushes back on its peer by not
	// reading, and resumes by reading.
	Read(p []byte) (int, error)
	// Send queues spans in order. It keeps neither the slice nor their Bytes,
	// and takes over their ranges. If the stream is broken they are dropped, and
	// Read returns the error.
	Send(spans ...Span)
	// Unsent counts the queued bytes that the transport has not taken. After it
	// returned more than zero, a [Drained] event or an error of Read follows.
	Unsent() int64
	// Close ends the stream behind what is queued, giving a peer that does not
	// read a bounded time. No event follows. A second Close does nothing.
	Close()
	// Remote is the peer's address.
	Remote() string
}

// An Abortable is a [Conn] that can free what is queued without waiting for its peer.
type Abortable interface {
	// Abort resets the stream. Close must still be called.
	Abort()
}

// A Span is a part of what is sent: Bytes, then Range unless that is empty.
type Span struct {
	Bytes []byte
	Range Range
}
