package sim

import (
	"encoding/base64"
	"encoding/binary"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/crc32"

	"odradek/node/client"
)

// Kafka's layout, read with none of the node's code, which is what is on trial.
const (
	segmentSuffix = ".log"
	topicIDFile   = "partition.metadata"

	lengthAt, lengthEnd = 8, 12
	crcAt, crcEnd       = 17, 21
	lastOffsetDeltaAt   = 23
	batchHeaderBytes    = 61
)

// A storedLog is what a partition's directory holds.
type storedLog struct {
	partition client.Partition
	dir       string
	batches   []byte // up to the first flaw
	end       int64
	flawed    string // the segment with that flaw
}

// readLogs finds the logs among a disk's files. A directory that does not name
// its topic's id has only just been made.
func readLogs(files map[string][]byte) (logs []storedLog) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		dir, base := path.Split(name)
		if base != topicIDFile {
			continue
		}
		partition, isPartition := partitionOf(dir)
		_, text, _ := strings.Cut(string(files[name]), "topic_id: ")
		id, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(text))
		if !isPartition || err != nil || len(id) != len(partition.TopicID) {
			continue
		}
		partition.TopicID = client.TopicID(id)
		log := storedLog{partition: partition, dir: path.Clean(dir)}
		first, _ := slices.BinarySearch(names, dir)
		for _, segment := range names[first:] {
			if !strings.HasPrefix(segment, dir) {
				break
			}
			if strings.HasSuffix(segment, segmentSuffix) && log.flawed == "" && !log.extend(files[segment]) {
				log.flawed = segment
			}
		}
		logs = append(logs, log)
	}
	return logs
}

// extend adds a segment's batches, and reports whether that was all of it.
func (l *storedLog) extend(segment []byte) bool {
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	for l.batches = slices.Grow(l.batches, len(segment)); len(segment) >= batchHeaderBytes; {
		size := lengthEnd + int(binary.BigEndian.Uint32(segment[lengthAt:]))
		if size < batchHeaderBytes || size > len(segment) || int64(binary.BigEndian.Uint64(segment)) != l.end ||
			crc32.Checksum(segment[crcEnd:size], castagnoli) != binary.BigEndian.Uint32(segment[crcAt:]) {
			return false
		}
		l.end += 1 + int64(binary.BigEndian.Uint32(segment[lastOffsetDeltaAt:]))
		l.batches, segment = append(l.batches, segment[:size]...), segment[size:]
	}
	return len(segment) == 0
}

// partitionOf reads the name of a directory such as /disk1/data/orders-0. Kafka's
// own topics start with two underscores, and are no client's.
func partitionOf(dir string) (client.Partition, bool) {
	name := path.Base(dir)
	dash := strings.LastIndexByte(name, '-')
	index, err := strconv.ParseInt(name[dash+1:], 10, 32)
	if dash < 0 || err != nil || strings.HasPrefix(name, "__") {
		return client.Partition{}, false
	}
	return client.Partition{Topic: name[:dash], Index: int32(index)}, true
}

func isInPartition(file string) bool {
	_, ok := partitionOf(path.Dir(file))
	return ok
}
