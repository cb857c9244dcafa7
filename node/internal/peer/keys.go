package peer

// Version is the newest version of the private APIs that this release speaks.
const Version = 0

// MaxFrameBytes bounds a message between nodes, such as a snapshot. Memory is
// taken only as its bytes arrive.
const MaxFrameBytes = 1 << 30

// A Key names a private API.
type Key int16

// The private APIs. Only Hello, Controller, Notes, Schemas and Spare have a reply.
const (
	// Hello asks a voter who it is.
	Hello Key = 10000 + iota
	// Raft carries messages from one voter to another.
	Raft
	// Controller is a broker's call to the active controller.
	Controller
	// Nudge ends the wait of the fetch before it, when a follower has more to ask for.
	Nudge
	// Doubt asks a leader to check a batch that its follower has refused.
	Doubt
	// Notes goes between transaction coordinators and leaders. Its reply is empty.
	Notes
	// Schemas is a schema registry's visit to the leader of its topic.
	Schemas
	// Spare asks a replica for its copy of a batch. The reply is empty if it has no sound one.
	Spare
	// Behalf says that all later requests of the connection are those of a user of the console.
	Behalf
)
