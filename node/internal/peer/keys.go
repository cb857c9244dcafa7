package peer

// Version is the newest version of the private APIs that this release speaks.
const Version = 0

// A Key names a private API.
type Key int16

// The private APIs. All but Raft and Nudge have a reply.
const (
	// Hello asks a voter who it is.
	Hello Key = 10000 + iota
	// Raft carries messages from one voter to another.
	Raft
	// Controller is a broker's call to the active controller.
	Controller
	// Nudge ends the wait of the fetch before it, when a follower has more to ask for.
	Nudge
)
