package log

import (
	"encoding/binary"

	"odradek/node/internal/kafka"
)

const (
	syncedEndMagic   = "ODSE"
	syncedEndVersion = 1
)

// noteSyncedEnd overwrites the file synced-end, so that recovery can tell damage
// from a torn tail past the recovery point too. Only a truncation syncs the file:
// if any other write is lost, it names an earlier end or none, and that is still true.
func (l *Log) noteSyncedEnd() (err error) {
	d := &l.durability
	if d.syncedEnd == nil {
		d.syncedEnd, err = l.env.Disk.Open(l.path(syncedEndName))
		if absent(err) {
			d.syncedEnd, err = l.env.Disk.Create(l.path(syncedEndName))
		}
		if err != nil {
			return err
		}
	}
	mark := beginEnvelope(d.markChunks[0][:0], syncedEndMagic, syncedEndVersion)
	d.markChunks[0] = endEnvelope(binary.BigEndian.AppendUint64(mark, uint64(d.syncedOffset)))
	return d.syncedEnd.WriteAt(0, d.markChunks[:]...)
}

func (l *Log) readSyncedEnd() (kafka.Offset, error) {
	body, _, err := readEnvelope(l.env.Disk, l.path(syncedEndName), syncedEndMagic, syncedEndVersion)
	switch {
	case err != nil && !absent(err):
		return 0, err
	case len(body) != 8:
		return 0, nil
	}
	return kafka.Offset(binary.BigEndian.Uint64(body)), nil
}
