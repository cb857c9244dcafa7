package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/kafka"
)

// MinProduceVersion is the first whose records are batches of magic 2.
const MinProduceVersion = 3

// A Produce is a request and, as it is filled in, its reply.
type Produce struct {
	TransactionalID string // empty for none
	Acks            int16
	TimeoutMs       int32 // for the followers
	Rows            []ProduceRow
	Hints           Hints
	ThrottleMs      int32

	topic Topic // the last one read
}

// A ProduceRow is one partition of a Produce.
type ProduceRow struct {
	Topic     Topic
	Partition int32
	// Records points into the frame.
	Records []byte

	Err            *kafka.Error
	BaseOffset     kafka.Offset
	LogAppendTime  int64
	LogStartOffset kafka.Offset
	Hint           Hint
}

// Read decodes a request into p, reusing its memory.
func (p *Produce) Read(h *Header, body []byte) error {
	r := reader{kbin.Reader{Src: body}, h.Flexible}
	p.TransactionalID = r.text(p.TransactionalID)
	p.Acks, p.TimeoutMs = r.Int16(), r.Int32()
	p.Rows, p.Hints, p.ThrottleMs = p.Rows[:0], nil, 0
	for topics := r.length(); topics > 0 && r.Ok(); topics-- {
		if err := r.topic(h, &p.topic); err != nil {
			return err
		}
		for rows := r.length(); rows > 0 && r.Ok(); rows-- {
			if len(p.Rows) == MaxPartitions {
				return errTooManyPartitions
			}
			p.Rows = append(p.Rows, ProduceRow{
				Topic: p.topic, Partition: r.Int32(), Records: r.bytes(),
				BaseOffset: kafka.NoOffset, LogAppendTime: kafka.NoTimestamp, LogStartOffset: kafka.NoOffset,
			})
			r.tags()
		}
		r.tags()
	}
	r.tags()
	return r.err()
}

// ReplyProduce appends the reply to a Produce.
func (o *Output) ReplyProduce(h *Header, p *Produce) {
	o.begin(h)
	o.byTopic(h, len(p.Rows), func(i int) *Topic { return &p.Rows[i].Topic }, func(i int) { o.produceRow(h, &p.Rows[i]) })
	o.int32(p.ThrottleMs)
	o.hintedBrokers(p.Hints, h.Version >= firstProduceHintVersion)
	o.end()
}

func (o *Output) produceRow(h *Header, row *ProduceRow) {
	code, message := row.Err.Wire()
	o.int32(row.Partition)
	o.int16(code)
	o.int64(int64(row.BaseOffset))
	o.int64(row.LogAppendTime)
	if h.Version >= 5 {
		o.int64(int64(row.LogStartOffset))
	}
	if h.Version >= 8 {
		var faults []kafka.RecordError
		if row.Err != nil {
			faults = row.Err.Records
		}
		o.length(len(faults))
		for i := range faults {
			o.int32(faults[i].Index)
			o.text(&faults[i].Message)
			o.noTags()
		}
		o.text(message)
	}
	o.hint(0, row.Hint, h.Version >= firstProduceHintVersion)
}
