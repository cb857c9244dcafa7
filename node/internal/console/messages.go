package console

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/acl"
	"odradek/node/internal/envoy"
	"odradek/node/internal/http1"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// The limits of a page of messages.
const (
	pageRecords = 50
	fetchBytes  = 1 << 20
	// maxShownBytes is of each key and each value, and maxHeaders of each record.
	maxShownBytes = 32 << 10
	maxHeaders    = 32
	// maxReadBytes ends a page of records that have decompressed to much.
	maxReadBytes = 16 << 20
)

type page struct {
	Messages []*message `json:"messages"`
	From     int64      `json:"from"`
	Next     int64      `json:"next"`
	Start    int64      `json:"start"`
	End      int64      `json:"end"`
}

type message struct {
	Offset  int64    `json:"offset"`
	TimeMs  int64    `json:"time"`
	Key     *datum   `json:"key"`
	Value   *datum   `json:"value"`
	Headers []header `json:"headers"`
}

type header struct {
	Key   string `json:"key"`
	Value *datum `json:"value"`
}

// A datum is bytes that are not null.
type datum struct {
	Size  int    `json:"size"`
	Bytes []byte `json:"bytes"` // the first of them
	// Schema is the id that they begin with. JSON is what they mean by that, unless there is a Problem.
	Schema  int32  `json:"schema,omitempty"`
	JSON    string `json:"json,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func newDatum(data []byte, maxBytes int) *datum {
	if data == nil {
		return nil
	}
	return &datum{Size: len(data), Bytes: bytes.Clone(data[:min(len(data), maxBytes)])}
}

// messages begins at an offset, at a time, or else a page before the end.
func (j *job) messages() {
	query, wrong := j.call.Request.Query, ""
	number := func(name string, bits int) int64 {
		n, err := strconv.ParseInt(cmp.Or(query.Get(name), "0"), 10, bits)
		if err != nil || n < 0 {
			wrong = name
		}
		return n
	}
	p, offset, timeMs := kafka.TopicPartition{Topic: query.Get("topic"), Partition: int32(number("partition", 32))}, number("offset", 64), number("time", 64)
	if wrong != "" {
		j.fail(http1.Errorf(400, "The %s is not a number from 0 on.", wrong))
		return
	}
	j.bounds([]kafka.TopicPartition{p}, func(starts, ends map[kafka.TopicPartition]int64, err error) {
		switch from := func(offset int64) {
			j.fetch(p, page{From: min(max(offset, starts[p]), ends[p]), Start: starts[p], End: ends[p]})
		}; {
		case len(starts)+len(ends) < 2:
			j.fail(cmp.Or(err, errUnreadable()))
		case query.Has("offset"):
			from(offset)
		case query.Has("time"):
			j.seek([]kafka.TopicPartition{p}, timeMs, func(offsets map[kafka.TopicPartition]int64) { from(offsets[p]) })
		default:
			from(ends[p] - pageRecords)
		}
	})
}

func (j *job) fetch(p kafka.TopicPartition, found page) {
	row, request := kmsg.NewFetchRequestTopicPartition(), kmsg.NewPtrFetchRequest()
	row.Partition, row.FetchOffset, row.PartitionMaxBytes = p.Partition, found.From, fetchBytes
	request.Version, request.MaxBytes, request.Topics = 12, fetchBytes, []kmsg.FetchRequestTopic{{Topic: p.Topic, Partitions: []kmsg.FetchRequestTopicPartition{row}}}
	found.Messages, found.Next = []*message{}, found.From
	envoy.Ask(j.Mission, j.Leader(p), request, func(response *kmsg.FetchResponse, err error) {
		for i := 0; err == nil && i < len(response.Topics); i++ {
			got := &response.Topics[i].Partitions[0]
			if err = envoy.Refusal(got.ErrorCode, nil); err == nil {
				err = j.fill(&found, got.RecordBatches)
			}
		}
		if err != nil {
			j.fail(err)
		} else {
			newDecoding(j, &found).advance()
		}
	})
}

// fill reads as a consumer does by default, so it shows what transactions have aborted too.
func (j *job) fill(p *page, batches []byte) error {
	codecs := record.BorrowCodecs(j.env.Memory)
	defer j.env.Memory.PutScratch(codecs)
	for batch := range record.Batches(batches) {
		if err := batch.CheckCRC(); err != nil && len(p.Messages) == 0 {
			return http1.Errorf(500, "The batch at offset %d is damaged: %v.", batch.BaseOffset(), err)
		} else if err != nil || codecs.Work() > maxReadBytes {
			return nil
		}
		for r, err := range codecs.Records(batch) {
			switch {
			case err != nil:
				return http1.Errorf(500, "The batch at offset %d cannot be read: %v.", batch.BaseOffset(), err)
			case len(p.Messages) == pageRecords:
				return nil
			case !batch.Control() && int64(r.Offset) >= p.From:
				p.Messages, p.Next = append(p.Messages, newMessage(r)), int64(r.Offset)+1
			}
		}
		p.Next = max(p.Next, int64(batch.LastOffset())+1)
	}
	return nil
}

func newMessage(r record.Record) *message {
	const headerBytes = maxShownBytes / maxHeaders
	m := &message{int64(r.Offset), r.Timestamp, newDatum(r.Key, maxShownBytes), newDatum(r.Value, maxShownBytes), []header{}}
	for _, h := range r.Headers[:min(len(r.Headers), maxHeaders)] {
		m.Headers = append(m.Headers, header{h.Key[:min(len(h.Key), headerBytes)], newDatum(h.Value, headerBytes)})
	}
	return m
}

// A newRecord has nil for a null.
type newRecord struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Key       *string `json:"key"`
	Value     *string `json:"value"`
}

func (j *job) produce(r newRecord) {
	toBytes := func(text *string) []byte {
		if text == nil {
			return nil
		}
		return append([]byte{}, *text...)
	}
	var builder record.Builder
	builder.Add(record.Record{Timestamp: j.env.Clock.WallMs(), Key: toBytes(r.Key), Value: toBytes(r.Value)})
	batch, err := builder.Build(nil, record.None)
	leader := j.Leader(kafka.TopicPartition{Topic: r.Topic, Partition: r.Partition})
	if err != nil || leader == kafka.NoBroker || !j.call.Sees(acl.Describe, acl.Topic, r.Topic) {
		j.fail(cmp.Or(err, errUnreadable()))
		return
	}
	request := &kmsg.ProduceRequest{Version: 9, Acks: -1, TimeoutMillis: int32(envoy.Patience.Milliseconds() / 2), Topics: []kmsg.ProduceRequestTopic{
		{Topic: r.Topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: r.Partition, Records: batch}}},
	}}
	envoy.Ask(j.Mission, leader, request, func(response *kmsg.ProduceResponse, err error) {
		var row kmsg.ProduceResponseTopicPartition
		if err == nil {
			row = response.Topics[0].Partitions[0]
		}
		reply(j, row.BaseOffset, cmp.Or(err, envoy.Refusal(row.ErrorCode, row.ErrorMessage)))
	})
}
