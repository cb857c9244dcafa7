package datadir

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/metadata"
)

// A retired directory is named as in Kafka: orders-0.<32 hex digits>-delete.
const (
	deleteSuffix = "-delete"
	straySuffix  = "-stray"
	maxNameBytes = 255
)

// Vet reports whether a directory that was found at start holds the partition
// that the image has under its name (KIP-516) on this broker. If not, it is deleted
// on proof that its topic was, or that the partition has moved, and else left alone.
func Vet(e *env.Env, image *metadata.Image, f Found) (current bool, err error) {
	id, known, err := log.ReadTopicID(e.Disk, f.Path())
	if err != nil {
		return false, err
	}
	if t := image.Topic(f.Topic); known && t != nil && t.ID == id && t.Has(f.Partition) {
		if !t.Hosts(f.Partition, kafka.BrokerID(image.Local.NodeID)) {
			return false, Delete(e, Doomed{f, true})
		}
		return true, nil
	}
	if known && image.Deleted(id) {
		return false, Delete(e, Doomed{f, false})
	}
	if known {
		e.Log.Warn("a directory holds a topic that this cluster does not know; remove it if it is not needed", "path", f.Path(), "topic_id", id.String())
	}
	return false, nil
}

// Vacate sets aside whatever has the name that a new partition needs.
func Vacate(e *env.Env, f Found) error {
	entries, err := e.Disk.List(f.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return nil
	}
	aside, err := retire(e, f, straySuffix)
	if err == nil {
		e.Log.Warn("set aside what was in a new partition's way; remove it if it is not needed", "from", f.Path(), "to", aside)
	}
	return err
}

// A Doomed is a directory whose topic was deleted, or whose partition has Moved to other brokers.
type Doomed struct {
	Found
	Moved bool
}

// Delete frees a partition's name at once, and its space in the background.
func Delete(e *env.Env, d Doomed) error {
	doomed, err := retire(e, d.Found, deleteSuffix)
	// A partition can come back. If a power cut then undid the renaming, what is left
	// of the directory would pass for its log.
	if err == nil && d.Moved {
		err = e.Disk.SyncNow(d.LogDir)
	}
	if err == nil {
		e.Disk.Discard(doomed)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil // it could never be opened
	}
	return err
}

func retire(e *env.Env, f Found, suffix string) (string, error) {
	unique := kafka.NewUUID(e.Random)
	tail := fmt.Sprintf("-%d.%x%s", f.Partition, unique[:], suffix)
	to := path.Join(f.LogDir, f.Topic[:min(len(f.Topic), maxNameBytes-len(tail))]+tail)
	return to, e.Disk.Rename(f.Path(), to)
}

// finishDeletions discards what a crash left of deleted partitions.
func (d *directory) finishDeletions(disk env.Disk) {
	for _, entry := range d.entries {
		name, doomed := strings.CutSuffix(entry.Name, deleteSuffix)
		dot := strings.LastIndexByte(name, '.')
		if !doomed || !entry.IsDir || dot < 0 {
			continue
		}
		_, isPartition := kafka.ParseTopicPartition(name[:dot])
		if unique, err := hex.DecodeString(name[dot+1:]); isPartition && err == nil && len(unique) == len(kafka.UUID{}) {
			disk.Discard(path.Join(d.path, entry.Name))
		}
	}
}
