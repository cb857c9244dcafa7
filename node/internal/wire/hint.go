package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// The versions that can carry hints (KIP-951). A Fetch names the leader from v12 on.
const (
	firstProduceHintVersion  = 10
	firstFetchBrokersVersion = 16
)

// A Hint tells a client that has asked the wrong broker who leads, so that it
// need not ask for metadata. The zero value is none.
type Hint struct {
	Known  bool
	Leader kafka.BrokerID
	Epoch  kafka.LeaderEpoch
}

// Hints is the brokers that the hints of one reply name.
type Hints []kmsg.MetadataResponseBroker

// hint ends a partition's row.
func (o *Output) hint(tag byte, h Hint, understood bool) {
	if !h.Known || !understood {
		o.noTags()
		return
	}
	const tags, tagBytes = 1, 4 + 4 + 1
	o.bytes = append(o.bytes, tags, tag, tagBytes)
	o.int32(int32(h.Leader))
	o.int32(int32(h.Epoch))
	o.noTags()
}

// hintedBrokers ends a reply.
func (o *Output) hintedBrokers(brokers Hints, understood bool) {
	if len(brokers) == 0 || !understood {
		o.noTags()
		return
	}
	field := kbin.AppendCompactArrayLen(nil, len(brokers))
	for _, b := range brokers {
		field = kbin.AppendCompactString(kbin.AppendInt32(field, b.NodeID), b.Host)
		field = append(kbin.AppendCompactNullableString(kbin.AppendInt32(field, b.Port), b.Rack), 0)
	}
	const tags, tag = 1, 0
	o.bytes = append(kbin.AppendUvarint(append(o.bytes, tags, tag), uint32(len(field))), field...)
}
