package client

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

const noProducer = kafka.NoProducer

// Acks is what a produce waits for.
type Acks int8

// Only AcksAll can be idempotent. The others send a batch once, unless [Options.Retries] says more.
const (
	AcksAll Acks = iota
	AcksLeader
	AcksNone
)

func (a Acks) wire() int16 { return [...]int16{AcksAll: -1, AcksLeader: 1, AcksNone: 0}[a] }

// String is the value of Kafka's setting.
func (a Acks) String() string { return [...]string{AcksAll: "all", AcksLeader: "1", AcksNone: "0"}[a] }

// An Ack is the end of a [Client.Produce].
type Ack struct {
	Offset int64 // of the first record; -1 with AcksNone
	Err    error
	// Unknown says that the batch may be stored in spite of Err.
	Unknown bool
	// Attempts counts how often the batch was sent.
	Attempts int
	// FirstErr is why the first attempt that was sent failed, if it did.
	FirstErr error
	// Last is the last attempt that was sent.
	Last Attempt
}

// An Attempt is one sending of a batch.
type Attempt struct {
	Broker int32
	At     env.Time
	Err    error
}

// Produce appends records to a partition as one batch. It retries as far as [Options.Retries]
// and the delivery timeout allow, but never under new sequence numbers if the batch may be stored.
// If it returns an error, done is not called.
func (c *Client) Produce(p Partition, records []Record, done func(Ack)) error {
	_, err := c.producer.enqueue(p, records, done)
	return err
}

func (p *producer) enqueue(to Partition, records []Record, done func(Ack)) (*stream, error) {
	c := p.client
	if len(records) == 0 {
		return nil, errors.New("a batch needs a record")
	}
	data, err := encode(c.env.Memory, c.options.Compression, records)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(p.streams, func(s *stream) bool { return s.partition == to })
	if i < 0 {
		fresh := &stream{partition: to, id: noProducer, eager: c.options.PipelineAtOnce, transactional: p.transactor != nil}
		if !fresh.transactional {
			fresh.plain, fresh.retries, fresh.maxInFlight = !c.options.Idempotent(), c.options.Retries, c.options.MaxInFlight
		}
		i, p.streams = len(p.streams), append(p.streams, fresh)
	}
	s := p.streams[i]
	s.queue = append(s.queue, &batch{data: data, deadline: c.env.Clock.Now().Add(c.options.DeliveryTimeout), done: done})
	c.unflushed = true
	return s, nil
}

// producer owns the producer id, and gathers the streams' batches into requests.
type producer struct {
	client  *Client
	streams []*stream
	acks    Acks
	// transactor, if it has one, owns the id and the epoch in its place.
	transactor *Transactor

	id      kafka.ProducerID
	epoch   kafka.ProducerEpoch // the next to give to a stream
	wantsID bool
	asking  bool
	backoff backoff
}

// A parcel is a batch in a request.
type parcel struct {
	stream *stream
	batch  *batch
	leader route
}

func (p *producer) deadline() env.Time {
	deadline := env.Never
	if p.wantsID && !p.asking {
		deadline = p.backoff.until
	}
	for _, s := range p.streams {
		deadline = min(deadline, s.deadline())
	}
	return deadline
}

func (p *producer) flush(now env.Time) {
	p.wantsID = false
	for _, s := range p.streams {
		if s.deadline() <= now {
			s.expire(now)
		}
		switch {
		case s.plain || s.id >= 0 || s.inFlight > 0 || len(s.queue) == 0:
		case p.id < 0 || p.epoch == math.MaxInt16:
			p.wantsID = true
		default:
			s.begin(p.id, p.epoch)
			p.epoch++
		}
	}
	if p.wantsID && !p.asking && p.backoff.until <= now {
		p.askForID()
	}
	for p.sendRound(now) {
	}
}

func (p *producer) askForID() {
	p.asking = true
	p.client.sendAnywhere(newCall(kmsg.NewPtrInitProducerIDRequest(), func(response *kmsg.InitProducerIDResponse, err error) {
		ok := err == nil && response.ErrorCode == 0
		if ok {
			p.id, p.epoch = kafka.ProducerID(response.ProducerID), kafka.ProducerEpoch(response.ProducerEpoch)
		}
		if p.asking = false; err == nil {
			p.client.noteRefusal("asking for a producer id", kerr.ErrorForCode(response.ErrorCode))
		}
		p.backoff.finished(p.client, ok)
	}))
}

// sendRound sends one request, with the next batch of each stream that shares a leader.
func (p *producer) sendRound(now env.Time) (sent bool) {
	var parcels []parcel
	for _, s := range p.streams {
		b := s.next(now)
		if b == nil {
			continue
		}
		leader, ok := p.client.routes.find(s.partition)
		if ok && s.mayGoTo(leader.address) && (len(parcels) == 0 || parcels[0].leader.address == leader.address) {
			s.launch(b, leader.address)
			parcels = append(parcels, parcel{s, b, leader})
		}
	}
	if len(parcels) > 0 {
		p.send(parcels, now)
	}
	return len(parcels) > 0
}

func (p *producer) send(parcels []parcel, now env.Time) {
	request := kmsg.NewPtrProduceRequest()
	request.Acks, request.TimeoutMillis = p.acks.wire(), p.client.brokerTimeoutMs()
	var c *call
	c = newCall(request, func(response *kmsg.ProduceResponse, err error) {
		for _, a := range parcels {
			if a.stream.abandoned {
				continue
			}
			offset, err := p.result(a, response, err)
			if !p.client.closed && a.stream.land(a.batch, c.sent, offset, Attempt{a.leader.broker, now, err}) {
				p.client.routes.forget(a.stream.partition.Topic)
			}
		}
	})
	c.oneWay = p.acks == AcksNone
	for _, a := range parcels {
		name := a.stream.partition.Topic
		i := slices.IndexFunc(request.Topics, func(t kmsg.ProduceRequestTopic) bool { return t.Topic == name })
		if i < 0 {
			i, request.Topics = len(request.Topics), append(request.Topics, kmsg.ProduceRequestTopic{Topic: name, TopicID: a.leader.topicID})
		}
		topic := &request.Topics[i]
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: a.stream.partition.Index, Records: a.batch.data})
		if topic.TopicID == (TopicID{}) {
			request.Version = lastVersionWithNames
		}
	}
	if t := p.transactor; t != nil {
		if request.TransactionID = &t.options.ID; t.old {
			request.Version = lastOldProduce
		}
	}
	p.client.send(parcels[0].leader.address, produceLane, c)
}

func (p *producer) result(a parcel, response *kmsg.ProduceResponse, err error) (int64, error) {
	if err != nil || response == nil {
		return -1, err
	}
	partition := a.stream.partition
	for _, topic := range response.Topics {
		for _, row := range topic.Partitions {
			if row.Partition == partition.Index && sameTopic(topic.Topic, topic.TopicID, partition.Topic, a.leader.topicID) {
				return row.BaseOffset, orRefusal(nil, row.ErrorCode, row.ErrorMessage)
			}
		}
	}
	return -1, p.client.complain(fmt.Errorf("no row for %s-%d in a reply to Produce", partition.Topic, partition.Index))
}
