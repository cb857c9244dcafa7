package log

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wholefile"
)

const metadataPrefix = "version: 0\ntopic_id: "

// ReadTopicID says whose partition a directory is (KIP-516). The recovery point
// outranks partition.metadata, which has no checksum: a flipped bit must not
// make a log look like that of a deleted topic. If neither can be read, as after
// a power cut before the first sync, known is false.
func ReadTopicID(disk env.Disk, dir string) (id kafka.UUID, known bool, err error) {
	c, err := readCheckpoint(disk, dir)
	if _, newer := errors.AsType[*versionError](err); newer || absent(err) {
		return readMetadata(disk, dir)
	}
	return c.topicID, err == nil, err
}

// absent says that a file has nothing to tell, though the disk works.
func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errUnreadable) }

func readMetadata(disk env.Disk, dir string) (id kafka.UUID, known bool, err error) {
	data, err := wholefile.Read(disk, dir+"/"+metadataName, wholefile.AnySize)
	if err != nil && !absent(err) {
		return id, false, err
	}
	text, prefixed := strings.CutPrefix(string(data), metadataPrefix)
	if id, err := kafka.ParseUUID(strings.TrimSpace(text)); prefixed && err == nil {
		return id, true, nil
	}
	return id, false, nil
}

// claim makes partition.metadata name the log's topic, unless the directory is another's.
func (l *Log) claim(saved *checkpoint) error {
	id, known, err := readMetadata(l.env.Disk, l.dir)
	if err != nil {
		return err
	}
	owner := l.topicID
	if saved != nil {
		owner = saved.topicID
	} else if known {
		owner = id
	}
	if owner != l.topicID {
		return fmt.Errorf("%s belongs to the topic with id %s, not %s", l.dir, owner, l.topicID)
	}
	if known && id == l.topicID {
		return nil
	}
	l.durability.rooted = false
	return wholefile.Write(l.env.Disk, l.path(metadataName), []byte(metadataPrefix+l.topicID.String()))
}
