package datadir

import (
	"fmt"
	"path"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wholefile"
)

// The mark names the life that left it. A later life registers before it touches a
// log, which outdates the mark, so it never has to be removed.
const cleanName = "clean-shutdown"

func cleanMark(epoch kafka.BrokerEpoch) string {
	return fmt.Sprintf("version=1\nbroker.epoch=%d\n", epoch)
}

// MarkClean records that a life of the broker has synced and closed all its logs.
func (l *Layout) MarkClean(disk env.Disk, epoch kafka.BrokerEpoch) error {
	dir := l.settings.LogDirs[0]
	if err := wholefile.Replace(disk, path.Join(dir, cleanName), []byte(cleanMark(epoch))); err != nil {
		return err
	}
	return disk.SyncNow(dir)
}

// Clean reports whether the broker still has all that the cluster counts on it for:
// its last life ended cleanly, and none of those logs is missing. When in doubt
// it says no, which costs only a comparison of logs.
func (l *Layout) Clean(disk env.Disk, image *metadata.Image) bool {
	last := image.Broker(l.self())
	mark, err := wholefile.Read(disk, path.Join(l.settings.LogDirs[0], cleanName), maxIdentityBytes)
	if last == nil || err != nil || string(mark) != cleanMark(last.Epoch) {
		return false
	}
	return len(l.missing(image, func(t *metadata.Topic, index int32) bool {
		p := &t.Partitions[index]
		return slices.Contains(p.ISR, l.self()) || slices.Contains(p.ELR, l.self())
	})) == 0
}
