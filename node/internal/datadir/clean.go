package datadir

import (
	"fmt"
	"path"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wholefile"
)

// The mark names the life that left it. A later life registers before it touches a
// log, which outdates the mark, so it never has to be removed.
const (
	cleanName     = "clean-shutdown"
	maxCleanBytes = 256 << 20
	cleanHeader   = "version=1\nbroker.epoch=%d\n"
	cleanLine     = "%s %d %d\n"
)

// A LogEnd is where a partition's log ended when it was closed.
type LogEnd struct {
	Topic kafka.UUID
	Index int32
	End   kafka.Offset
}

// MarkClean records that a life of the broker has synced and closed all its logs.
func (l *Layout) MarkClean(disk env.Disk, epoch kafka.BrokerEpoch, ends []LogEnd) error {
	dir, mark := l.settings.LogDirs[0], fmt.Appendf(nil, cleanHeader, epoch)
	for _, e := range ends {
		mark = fmt.Appendf(mark, cleanLine, e.Topic, e.Index, e.End)
	}
	if err := wholefile.Replace(disk, path.Join(dir, cleanName), mark); err != nil {
		return err
	}
	return disk.SyncNow(dir)
}

// Clean reports whether a life of the broker ended cleanly, and with what logs.
// When in doubt it says no, which costs only a comparison of logs.
func (l *Layout) Clean(disk env.Disk, epoch kafka.BrokerEpoch) (ends []LogEnd, clean bool) {
	mark, err := wholefile.Read(disk, path.Join(l.settings.LogDirs[0], cleanName), maxCleanBytes)
	lines, ours := strings.CutPrefix(string(mark), fmt.Sprintf(cleanHeader, epoch))
	if err != nil || !ours {
		return nil, false
	}
	for line := range strings.Lines(lines) {
		var e LogEnd
		var topic string
		if _, err := fmt.Sscanf(line, cleanLine, &topic, &e.Index, &e.End); err != nil || e.Topic.UnmarshalText([]byte(topic)) != nil {
			return nil, false
		}
		ends = append(ends, e)
	}
	return ends, true
}
