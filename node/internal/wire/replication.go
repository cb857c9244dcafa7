package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// The tags that only nodes put on the partitions of a Fetch and of its reply. They
// are far above Kafka's, and another format takes another tag.
const (
	compactionTag = 10000
	originTag     = 10001
)

// A Copy is what a follower says of a compacted log.
type Copy struct{ Synced, Purged kafka.Offset }

// Compaction is what a leader says of one.
type Compaction struct{ Sparse, Replicated kafka.Offset }

func appendPair(dst []byte, a, b kafka.Offset) []byte {
	return kbin.AppendInt64(kbin.AppendInt64(dst, int64(a)), int64(b))
}

// readPair takes a missing field for zeros.
func readPair(field []byte) (a, b kafka.Offset) {
	r := kbin.Reader{Src: field}
	return kafka.Offset(r.Int64()), kafka.Offset(r.Int64())
}

// Tag adds c to a follower's row, unless it says nothing.
func (c Copy) Tag(row *kmsg.FetchRequestTopicPartition) {
	if c != (Copy{}) {
		row.UnknownTags.Set(compactionTag, appendPair(nil, c.Synced, c.Purged))
	}
}

// LeadersWord returns the private fields of a row of the leader's reply.
func LeadersWord(row *kmsg.FetchResponseTopicPartition) (c Compaction, origin []byte) {
	row.UnknownTags.Each(func(tag uint32, field []byte) {
		switch tag {
		case compactionTag:
			c.Sparse, c.Replicated = readPair(field)
		case originTag:
			origin = field
		}
	})
	return c, origin
}

// onlyTag ends a struct with one tagged field.
func (o *Output) onlyTag(tag uint32, field []byte) {
	o.bytes = append(kbin.AppendUvarint(kbin.AppendUvarint(append(o.bytes, 1), tag), uint32(len(field))), field...)
}
