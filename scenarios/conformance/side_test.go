package conformance

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// Each broker makes up its own ids. The nth that it has shown in a trial has the nth symbol.
func topicSymbol(n int) [16]byte { return [16]byte{0: 0xee, 15: byte(n)} }
func producerSymbol(n int) int64 { return 1<<40 + int64(n) }
func memberSymbol(n int) string  { return "member " + strconv.Itoa(n) }

type symbols[T comparable] struct {
	real   []T
	symbol func(int) T
}

func (s *symbols[T]) of(id T) T {
	if !slices.Contains(s.real, id) {
		s.real = append(s.real, id)
	}
	return s.symbol(slices.Index(s.real, id))
}

// meaning leaves a value that stands for nothing yet as it is.
func (s *symbols[T]) meaning(value T) T {
	for n, id := range s.real {
		if s.symbol(n) == value {
			return id
		}
	}
	return value
}

// A side is one of the two brokers, in one trial.
type side struct {
	address   string
	conn      *rawclient.Conn // or nil
	silent    bool            // it has neither answered the last request nor hung up
	topics    symbols[[16]byte]
	producers symbols[int64]
	members   symbols[string]
	// epochLead is how far its epochs of the consumer protocol are ahead: Kafka's first is 2.
	epochLead int64
	modern    bool // the request at hand is about such a group
}

func newSide(b *rig.Broker) *side {
	return &side{
		address: b.Address, topics: symbols[[16]byte]{symbol: topicSymbol},
		producers: symbols[int64]{symbol: producerSymbol}, members: symbols[string]{symbol: memberSymbol},
	}
}

func (s *side) hangUp() {
	if s.conn != nil {
		_ = s.conn.Close() // it may be closed already
		s.conn = nil
	}
}

// ask returns no reply if the broker closes the connection instead, or is silent.
func (s *side) ask(symbolic kmsg.Request) (resp kmsg.Response, err error) {
	req := kmsg.RequestForKey(symbolic.Key())
	req.SetVersion(symbolic.GetVersion())
	if err = req.ReadFrom(symbolic.AppendTo(nil)); err == nil && s.conn == nil {
		s.conn, err = rawclient.Dial(s.address)
	}
	if err != nil {
		return nil, err
	}
	s.modern = strings.Contains(describe(req), `.modern"`)
	s.interpret("", reflect.ValueOf(req))
	conn := s.conn
	watchdog := time.AfterFunc(patience, func() { _ = conn.Close() })
	resp, err = rawclient.Call[kmsg.Response](conn, req)
	if s.silent = !watchdog.Stop(); err != nil || s.silent {
		s.hangUp()
		return nil, nil
	}
	return resp, nil
}

// patience is how long it takes to be sure that a broker does not answer.
const patience = 10 * time.Second

// Where a batch has its checksum, what that covers, and its producer.
const checksumAt, checkedFrom, producerAt, headerBytes = 17, 21, 43, 61

const transactionalFlag, controlFlag = 0x10, 0x20

// interpret replaces the symbols in a request.
func (s *side) interpret(name string, v reflect.Value) {
	switch {
	case name == "UnknownTags":
	case v.Type() == reflect.TypeFor[[]byte]() && (name != "Records" || v.Len() < headerBytes):
	case name == "Records":
		b := v.Bytes()
		binary.BigEndian.PutUint64(b[producerAt:], uint64(s.producers.meaning(int64(binary.BigEndian.Uint64(b[producerAt:])))))
		binary.BigEndian.PutUint32(b[checksumAt:], crc32.Checksum(b[checkedFrom:], crc32.MakeTable(crc32.Castagnoli)))
	case v.Kind() == reflect.Pointer && !v.IsNil():
		s.interpret(name, v.Elem())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			s.interpret(v.Type().Field(i).Name, v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			s.interpret(name, v.Index(i))
		}
	case name == "TopicID":
		v.Set(reflect.ValueOf(s.topics.meaning(v.Interface().([16]byte))))
	case strings.HasPrefix(name, "ProducerID"):
		v.SetInt(s.producers.meaning(v.Int()))
	case (name == "MemberEpoch" || name == "Generation" && s.modern) && v.Int() > 0:
		v.SetInt(v.Int() + s.epochLead)
	case v.Kind() == reflect.String:
		v.SetString(s.members.meaning(v.String()))
	}
}

// symbolize is the reverse, for one field of a reply.
func (s *side) symbolize(name string, v reflect.Value) any {
	switch {
	case v.IsZero() && name != "ProducerID":
	case name == "TopicID" && v.Interface() != topicSymbol(int(v.Index(15).Uint())):
		return s.topics.of(v.Interface().([16]byte))
	case (name == "MemberEpoch" || name == "AssignmentEpoch" || name == "Epoch" && s.modern) && v.Int() > 0:
		return v.Int() - s.epochLead
	case name == "ProducerID" && v.Int() >= 0 && v.Int() < producerSymbol(0):
		return s.producers.of(v.Int())
	case v.Kind() == reflect.String && (name == "MemberID" || name == "LeaderID") && len(v.String()) > 20:
		return s.members.of(v.String())
	}
	return v.Interface()
}
