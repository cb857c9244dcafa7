package state

import (
	"encoding/binary"

	"odradek/node/client"
)

// format is the version of a shelf's layout. It leads the checkpoint.
const format = 1

// A Checkpoint says how much of which changelog a shelf holds.
type Checkpoint struct {
	Changelog client.TopicID
	Offset    int64 // of the first record that it lacks
	WallMs    int64 // when it was written
}

func (c Checkpoint) encode() []byte {
	encoded, _ := binary.Append([]byte{format}, binary.BigEndian, c) // it has a fixed size
	return encoded
}

// Checkpoint returns the zero value for a shelf that is empty, or of another format. That must be cleared before use.
func (s *Store) Checkpoint() (c Checkpoint) {
	stored, err := s.shelf.Get([]byte{checkpointTag})
	if s.check(err); len(stored) == 1+binary.Size(c) && stored[0] == format {
		_, _ = binary.Decode(stored[1:], binary.BigEndian, &c) // the size fits
	}
	return c
}
