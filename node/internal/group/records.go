package group

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
)

// A keyKind is the first field of a key in __consumer_offsets. The formats are
// Kafka's. kmsg has those of offsets and classic groups, and the others are written here.
type keyKind int16

const (
	oldOffsetKey    keyKind = 0
	committedKey    keyKind = 1
	classicGroupKey keyKind = 2
	epochKey        keyKind = 3 // ConsumerGroupMetadata
	profileKey      keyKind = 5 // ConsumerGroupMemberMetadata
	targetEpochKey  keyKind = 6 // ConsumerGroupTargetAssignmentMetadata
	targetKey       keyKind = 7 // ConsumerGroupTargetAssignmentMember
	progressKey     keyKind = 8 // ConsumerGroupCurrentMemberAssignment
)

// The first field of a value is its version.
const (
	offsetValueVersion   = 4
	groupValueVersion    = 3
	consumerValueVersion = 0
)

func groupKey(kind keyKind, group string) []byte {
	return kbin.AppendString(kbin.AppendInt16(nil, int16(kind)), group)
}

func memberKey(kind keyKind, group, member string) []byte {
	return kbin.AppendString(groupKey(kind, group), member)
}

func offsetKey(group string, tp kafka.TopicPartition) []byte {
	return kbin.AppendInt32(kbin.AppendString(groupKey(committedKey, group), tp.Topic), tp.Partition)
}

func newValue() []byte { return kbin.AppendInt16(nil, consumerValueVersion) }

// end closes a struct, with its field of tag 0 unless that is nil.
func end(b, tagged []byte) []byte {
	if tagged == nil {
		return append(b, 0)
	}
	return append(kbin.AppendUvarint(append(b, 1, 0), uint32(len(tagged))), tagged...)
}

// readEnd returns a reader of the field of tag 0, which is empty if there is none.
func readEnd(r *kbin.Reader) *kbin.Reader {
	tagged := &kbin.Reader{}
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag := r.Uvarint()
		if field := r.Span(int(r.Uvarint())); tag == 0 {
			tagged.Src = field
		}
	}
	return tagged
}

func appendList[T any](b []byte, items []T, add func([]byte, T) []byte) []byte {
	b = kbin.AppendCompactArrayLen(b, len(items))
	for _, item := range items {
		b = add(b, item)
	}
	return b
}

func readList[T any](r *kbin.Reader, read func() T) (items []T) {
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		items = append(items, read())
	}
	return items
}

// encodeEpoch writes a group's epoch with the hash of its topics, or its target's with the time.
func encodeEpoch(epoch int32, detail int64) []byte {
	return end(kbin.AppendInt32(newValue(), epoch), kbin.AppendInt64(nil, detail))
}

func readEpoch(r *kbin.Reader) (epoch int32, detail int64) { return r.Int32(), readEnd(r).Int64() }

func (p *profile) encode() []byte {
	b := kbin.AppendCompactNullableString(kbin.AppendCompactNullableString(newValue(), p.instance), p.rack)
	b = kbin.AppendCompactString(kbin.AppendCompactString(b, p.clientID), p.clientHost)
	b = kbin.AppendCompactString(appendList(b, p.topics, kbin.AppendCompactString), p.pattern)
	b = kbin.AppendCompactNullableString(kbin.AppendInt32(b, millis(p.rebalanceTimeout)), p.assignor)
	if p.classic == nil {
		return end(b, nil)
	}
	const present = 1 // a struct that may be null starts with this
	classic := kbin.AppendInt32([]byte{present}, millis(p.classic.sessionTimeout))
	classic = appendList(classic, p.classic.protocols, func(b []byte, p kmsg.JoinGroupRequestProtocol) []byte {
		return end(kbin.AppendCompactBytes(kbin.AppendCompactString(b, p.Name), p.Metadata), nil)
	})
	return end(b, end(classic, nil))
}

func readProfile(r *kbin.Reader, id string) profile {
	p := profile{identity: identity{id: id, instance: r.CompactNullableString()}, rack: r.CompactNullableString()}
	p.clientID, p.clientHost, p.topics = r.CompactString(), r.CompactString(), readList(r, r.CompactString)
	p.pattern, p.rebalanceTimeout, p.assignor = value(r.CompactNullableString()), duration(r.Int32()), r.CompactNullableString()
	if tagged := readEnd(r); tagged.Uvarint() > 0 {
		classic := &classicProfile{duration(tagged.Int32()), readList(tagged, func() kmsg.JoinGroupRequestProtocol {
			defer readEnd(tagged)
			return kmsg.JoinGroupRequestProtocol{Name: tagged.CompactString(), Metadata: tagged.CompactBytes()}
		})}
		if len(classic.protocols) > 0 {
			p.classic = classic
		}
	}
	return p
}

func appendShare(b []byte, s share, withEpochs bool) []byte {
	var runs []share
	for _, run := range s.byTopic() {
		runs = append(runs, run)
	}
	return appendList(b, runs, func(b []byte, run share) []byte {
		b = appendList(kbin.AppendUuid(b, run[0].topic), run.indexes(), kbin.AppendInt32)
		if !withEpochs {
			return end(b, nil)
		}
		return end(b, appendList(nil, run, func(b []byte, h hold) []byte { return kbin.AppendInt32(b, h.since) }))
	})
}

func readShare(r *kbin.Reader) share {
	var holds []hold
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		first := len(holds)
		holds = appendHolds(holds, r.Uuid(), readList(r, r.Int32))
		tagged := readEnd(r)
		for i, since := range readList(tagged, tagged.Int32) {
			if first+i < len(holds) {
				holds[first+i].since = since
			}
		}
	}
	return newShare(holds)
}

func encodeTarget(s share) []byte { return end(appendShare(newValue(), s, false), nil) }

func (p *progress) encode() []byte {
	b := kbin.AppendInt8(kbin.AppendInt32(kbin.AppendInt32(newValue(), p.epoch), p.previousEpoch), int8(p.stage))
	return end(appendShare(appendShare(b, p.assigned, true), p.revoking, true), nil)
}

func readProgress(r *kbin.Reader) progress {
	return progress{epoch: r.Int32(), previousEpoch: r.Int32(), stage: stage(r.Int8()), assigned: readShare(r), revoking: readShare(r)}
}
