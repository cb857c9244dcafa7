package datadir

import (
	"fmt"
	"path"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// CheckNoneLost refuses to start when the metadata is gone, or when a directory of
// the broker's last life is gone and partitions are missing. Its disk may only be unmounted, and serving
// them empty would give their offsets out again. The operator can consent with a
// file that names the directory's id, and so covers no later loss.
func (l *Layout) CheckNoneLost(disk env.Disk, image *metadata.Image, self kafka.BrokerID) error {
	last := image.Broker(self)
	if last == nil {
		if f, ok := someLog(disk, l.Partitions); ok {
			return fmt.Errorf("%s has records, but the metadata in %s is empty; restore that from a backup", f.Path(), l.MetadataDir)
		}
		return nil
	}
	for _, dir := range last.LogDirs {
		if slices.ContainsFunc(l.LogDirs, func(d metadata.LogDir) bool { return d.ID == dir.ID }) {
			continue
		}
		consent := path.Join(l.MetadataDir, "forget-"+dir.ID.String())
		if file, err := disk.Open(consent); err == nil {
			_ = file.Close() // only its existence matters
			continue
		}
		if missing := l.missing(image); len(missing) > 0 {
			return fmt.Errorf("%d partitions, such as %s, are missing, and so is the log directory that was at %s; mount it and list it in log.dirs, or to start them empty create the file %s",
				len(missing), missing[0], dir.Path, consent)
		}
	}
	return nil
}

func (l *Layout) missing(image *metadata.Image) (missing []kafka.TopicPartition) {
	found := map[kafka.TopicPartition]bool{}
	for _, f := range l.Partitions {
		found[f.TopicPartition] = true
	}
	for t := range image.Topics() {
		for index := range t.Partitions {
			if tp := (kafka.TopicPartition{Topic: t.Name, Partition: int32(index)}); !found[tp] {
				missing = append(missing, tp)
			}
		}
	}
	return missing
}
