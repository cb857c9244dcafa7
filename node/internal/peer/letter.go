package peer

import "odradek/node/env"

// A Letter takes a private request to the node's voter, from the connection that
// read it or from the node's own broker. It always comes back: with a Reply, with
// an Err that ends the connection, or, for an API without replies, with neither.
type Letter struct {
	From  env.Address
	Key   Key
	Body  []byte
	Reply []byte
	Err   error
}

// Subject implements env.Message.
func (*Letter) Subject() string { return "letter" }

// Hangup tells the voter that the other end of a connection has gone.
type Hangup struct{ From env.Address }

// Subject implements env.Message.
func (Hangup) Subject() string { return "hangup" }
