package log

import (
	"bytes"
	"encoding/binary"
	"math"

	"go.uber.org/multierr"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

const checkpointMagic = "ODRP"

// A checkpoint is the content of the file recovery-point: all that a restart
// would otherwise learn by reading the log up to there.
type checkpoint struct {
	topicID  kafka.UUID
	segments []segmentSummary
	epochs   epochs
	state    []byte // the caller's
}

// The body is a checkpointHead, the segments, the epochs and then the state.
// Each struct is its fields in order, big-endian.
type checkpointHead struct {
	TopicID          kafka.UUID
	Segments, Epochs uint32
}

type segmentSummary struct {
	Extent         extent
	Offsets, Times indexSummary
}

func (c *checkpoint) end() kafka.Offset {
	if len(c.segments) == 0 {
		return 0
	}
	return c.segments[len(c.segments)-1].Extent.End
}

func (c *checkpoint) encode() ([]byte, error) {
	out := bytes.NewBuffer(beginEnvelope(nil, checkpointMagic))
	err := multierr.Combine(
		binary.Write(out, binary.BigEndian, checkpointHead{c.topicID, uint32(len(c.segments)), uint32(len(c.epochs))}),
		binary.Write(out, binary.BigEndian, c.segments),
		binary.Write(out, binary.BigEndian, c.epochs),
	)
	return endEnvelope(append(out.Bytes(), c.state...)), err
}

func readCheckpoint(disk env.Disk, dir string) (checkpoint, error) {
	body, err := readEnvelope(disk, dir+"/"+checkpointName, checkpointMagic)
	if err != nil {
		return checkpoint{}, err
	}
	in := bytes.NewBuffer(body)
	var head checkpointHead
	if binary.Read(in, binary.BigEndian, &head) != nil || int64(head.Segments)+int64(head.Epochs) > int64(in.Len()) {
		return checkpoint{}, errUnreadable
	}
	c := checkpoint{topicID: head.TopicID, segments: make([]segmentSummary, head.Segments), epochs: make(epochs, head.Epochs)}
	if binary.Read(in, binary.BigEndian, c.segments) != nil || binary.Read(in, binary.BigEndian, c.epochs) != nil || !c.plausible() {
		return checkpoint{}, errUnreadable
	}
	c.state = in.Bytes()
	return c, nil
}

// plausible checks what lookups rely on without asking.
func (c *checkpoint) plausible() bool {
	for i, s := range c.segments {
		e := s.Extent
		follows := i == 0 || e.Base == c.segments[i-1].Extent.End
		sized := e.Base >= 0 && e.End >= e.Base && e.End-e.Base <= math.MaxInt32+1 && e.SizeBytes >= 0 && e.SizeBytes <= math.MaxInt32
		if !follows || !sized || !s.Offsets.plausible(e) || !s.Times.plausible(e) {
			return false
		}
	}
	return true
}

func (s indexSummary) plausible(e extent) bool {
	return s.Count >= 0 && s.Count <= e.SizeBytes && s.Last.Value >= 0 && s.Last.Value <= math.MaxInt32
}
