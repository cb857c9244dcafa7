package voter

import (
	"sort"

	"odradek/node/config"
	"odradek/node/internal/call"
	"odradek/node/internal/metadata"
)

// maxRecentBytes bounds the decisions that are kept for brokers to pull. One that
// is further behind gets a snapshot.
const maxRecentBytes = 4 << 20

// A decisionLog is what the store has committed: the image, and the last
// decisions that led to it. It is the store's State.
type decisionLog struct {
	image    *metadata.Image
	snapshot []byte // of the image, once somebody has asked

	recent      []call.Decision // all those after since
	since       metadata.Position
	recentBytes int64
	maxBytes    int64
}

func newDecisionLog(settings *config.Server) *decisionLog {
	return &decisionLog{image: metadata.Empty(settings), maxBytes: min(maxRecentBytes, settings.Cluster.SnapshotBytes)}
}

func (l *decisionLog) Apply(at metadata.Position, records []byte) error {
	next, err := l.image.Replay(at, records)
	if err != nil {
		return err
	}
	for len(l.recent) > 0 && l.recentBytes > l.maxBytes {
		oldest := l.recent[0]
		l.recent[0], l.recent = call.Decision{}, l.recent[1:]
		l.since, l.recentBytes = oldest.Position, l.recentBytes-int64(len(oldest.Records))
	}
	l.image, l.snapshot = next, nil
	l.recent, l.recentBytes = append(l.recent, call.Decision{Position: at, Records: records}), l.recentBytes+int64(len(records))
	return nil
}

func (l *decisionLog) Restore(snapshot []byte) error {
	next, err := l.image.Restore(snapshot)
	if err == nil {
		l.Reset(next)
	}
	return err
}

func (l *decisionLog) Reset(image *metadata.Image) {
	*l = decisionLog{image: image, since: image.Position, maxBytes: l.maxBytes}
}

func (l *decisionLog) Snapshot() (_ []byte, err error) {
	if l.snapshot == nil {
		l.snapshot, err = l.image.Snapshot()
	}
	return l.snapshot, err
}

// after returns what brings an image at a position up to date.
func (l *decisionLog) after(position metadata.Position) (reply *call.Reply, err error) {
	reply = &call.Reply{Position: l.image.Position}
	switch {
	case position >= l.image.Position:
	case position == 0 || position < l.since:
		reply.Snapshot, err = l.Snapshot()
	default:
		reply.Decisions = l.recent[sort.Search(len(l.recent), func(i int) bool { return l.recent[i].Position > position }):]
	}
	return reply, err
}
