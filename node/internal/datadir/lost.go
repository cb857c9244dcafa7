package datadir

import (
	"fmt"
	"path"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// CheckNoneLost refuses to start when the metadata is gone, or when one of the
// broker's directories is gone with partitions that have no other replica. Its disk
// may only be unmounted, and serving them empty would give their offsets out again.
// The operator can consent with a file that names the directory's id, and so covers
// no later loss. A broker with none of its directories is a replacement.
func (l *Layout) CheckNoneLost(disk env.Disk, image *metadata.Image) error {
	last := image.Broker(l.self())
	if last == nil {
		if f, ok := someLog(disk, l.Partitions); ok {
			return fmt.Errorf("%s has records, but the cluster's metadata has never heard of this broker; restore the metadata from a backup", f.Path())
		}
		return nil
	}
	if !last.SharesDisk(&metadata.Broker{LogDirs: l.LogDirs}) && l.replaceable() {
		return nil
	}
	for _, dir := range last.LogDirs {
		if slices.ContainsFunc(l.LogDirs, func(d metadata.LogDir) bool { return d.ID == dir.ID }) {
			continue
		}
		consent := path.Join(l.consentDir(), "forget-"+dir.ID.String())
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

func (l *Layout) self() kafka.BrokerID { return kafka.BrokerID(l.settings.NodeID) }

// replaceable is false for a node that holds the only copy of the metadata: if it
// remembers its last life, it is the same machine.
func (l *Layout) replaceable() bool { return !l.settings.IsController || len(l.settings.Voters) > 1 }

func (l *Layout) consentDir() string {
	if l.settings.IsController {
		return l.MetadataDir
	}
	return l.settings.LogDirs[0]
}

// missing lists the broker's partitions that have neither a directory nor another replica.
func (l *Layout) missing(image *metadata.Image) (missing []kafka.TopicPartition) {
	found := map[kafka.TopicPartition]bool{}
	for _, f := range l.Partitions {
		found[f.TopicPartition] = true
	}
	for t := range image.Topics() {
		for index := range int32(len(t.Partitions)) {
			if tp := (kafka.TopicPartition{Topic: t.Name, Partition: index}); !found[tp] && t.Hosts(index, l.self()) && len(t.Replicas[index]) == 1 {
				missing = append(missing, tp)
			}
		}
	}
	return missing
}
