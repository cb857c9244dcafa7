package kafka

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

type (
	// Offset is a record's place in its partition.
	Offset int64
	// LeaderEpoch counts the leaderships of a partition.
	LeaderEpoch int32
	// BrokerID is a node's node.id.
	BrokerID int32
	// BrokerEpoch counts the lives of brokers. It rises with each registration.
	BrokerEpoch int64
	// ProducerID names an idempotent producer.
	ProducerID int64
	// ProducerEpoch counts the lives of a producer id.
	ProducerEpoch int16
)

// What the protocol writes for "none".
const (
	NoOffset      Offset      = -1
	NoLeaderEpoch LeaderEpoch = -1
	NoBroker      BrokerID    = -1
	NoBrokerEpoch BrokerEpoch = -1
	NoProducer    ProducerID  = -1
	NoTimestamp   int64       = -1
)

// The kinds of endpoint that a client may expect (KIP-919).
const (
	BrokerEndpoint     = 1
	ControllerEndpoint = 2
)

// Numbers returns broker ids as a reply lists them.
func Numbers(ids []BrokerID) []int32 {
	numbers := make([]int32, len(ids))
	for i, id := range ids {
		numbers[i] = int32(id)
	}
	return numbers
}

// UUID identifies a topic, a directory or a cluster. The zero value is "none".
type UUID [16]byte

// NewUUID draws a version 4 UUID. As in Kafka its text never starts with a
// dash, which a command line would take for a flag.
func NewUUID(random rand.Source) UUID {
	for {
		var id UUID
		binary.BigEndian.PutUint64(id[:8], random.Uint64())
		binary.BigEndian.PutUint64(id[8:], random.Uint64())
		id[6] = id[6]&0x0f | 0x40
		id[8] = id[8]&0x3f | 0x80
		if id.String()[0] != '-' {
			return id
		}
	}
}

// ParseUUID reads the text that [UUID.String] writes.
func ParseUUID(text string) (UUID, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != len(UUID{}) {
		return UUID{}, fmt.Errorf("%q is not a Kafka UUID", text)
	}
	return UUID(raw), nil
}

// String is Kafka's form: URL-safe base64 without padding.
func (id UUID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

// MarshalText writes the id as [UUID.String] does.
func (id UUID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads the id as [ParseUUID] does.
func (id *UUID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseUUID(string(text))
	return err
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// String is the name of the partition's directory, such as orders-0.
func (tp TopicPartition) String() string {
	return tp.Topic + "-" + strconv.Itoa(int(tp.Partition))
}

// Compare orders by topic, and then by index.
func (tp TopicPartition) Compare(other TopicPartition) int {
	return cmp.Or(cmp.Compare(tp.Topic, other.Topic), cmp.Compare(tp.Partition, other.Partition))
}

// ParseTopicPartition reads the text that [TopicPartition.String] writes.
func ParseTopicPartition(text string) (TopicPartition, bool) {
	dash := strings.LastIndexByte(text, '-')
	if dash < 0 {
		return TopicPartition{}, false
	}
	partition, err := strconv.ParseInt(text[dash+1:], 10, 32)
	tp := TopicPartition{Topic: text[:dash], Partition: int32(partition)}
	return tp, err == nil && CheckTopicName(tp.Topic) == nil && tp.String() == text
}

// A PartitionSet is the partitions that a request names.
type PartitionSet map[string]map[int32]bool

// Add looks the name up once, as a client chooses how long it is.
func (s PartitionSet) Add(topic string, partitions []int32) {
	set := s[topic]
	if set == nil {
		set = map[int32]bool{}
		s[topic] = set
	}
	for _, index := range partitions {
		set[index] = true
	}
}

// maxTopicNameLength leaves room for the partition in a directory's name.
const maxTopicNameLength = 249

// CheckTopicName applies Kafka's rules. A name that passes is safe in a path.
func CheckTopicName(name string) *Error {
	illegal := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '.' && c != '_' && c != '-'
	}
	switch {
	case name == "":
		return InvalidTopic.Errorf("Topic name is invalid: it is empty.")
	case name == "." || name == "..":
		return InvalidTopic.Errorf("Topic name is invalid: it cannot be %q.", name)
	case len(name) > maxTopicNameLength:
		return InvalidTopic.Errorf("Topic name is invalid: it has %d characters, and the limit is %d.", len(name), maxTopicNameLength)
	case strings.ContainsFunc(name, illegal):
		return InvalidTopic.Errorf("Topic name is invalid: %q has characters other than ASCII letters, digits, '.', '_' and '-'.", name)
	}
	return nil
}
