package client

import (
	"errors"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// The calls in this file are for whoever copies a log.

// FetchAfter is [Client.Fetch] for a reader that goes on where an earlier one stopped. The epoch is
// a [Fetched.LeaderEpoch] that came with this position, or with a later one. If the log
// has since lost records below the offset, the reader gets [ErrDiverged]. An epoch of -1 checks nothing.
func (c *Client) FetchAfter(p Partition, offset int64, epoch int32, deliver func(Fetched)) {
	if c.Fetch(p, offset, deliver); epoch < 0 {
		return
	}
	k := c.fetcher.cursors[len(c.fetcher.cursors)-1]
	k.epochs, k.validEpoch = []epochStart{{epoch: epoch}}, epoch
	// A leader of an earlier epoch would take the position for one past its end.
	if c.routes.newestEpochs[p] < epoch {
		c.routes.newestEpochs[p] = epoch
		delete(c.routes.topics, p.Topic)
	}
}

// Place makes one attempt to append records at their own offsets, in a batch that covers those from
// one up to another, which are less than 2^31 apart. There may be no record at all.
//
// Only a topic of Odradek's with mirror.keep.offsets=true takes it. If its log does not end at from, the
// error is kerr.OffsetOutOfRange, so no record is stored twice or out of order. Do not also Produce to the partition.
func (c *Client) Place(p Partition, from, to int64, records []Record, done func(Ack)) error {
	data, err := c.encodePlaced(from, to, records)
	if err != nil {
		return err
	}
	streams := &c.producer.streams
	i := slices.IndexFunc(*streams, func(s *stream) bool { return s.partition == p })
	if i < 0 {
		i, *streams = len(*streams), append(*streams, &stream{partition: p, id: noProducer, plain: true})
	}
	s := (*streams)[i]
	s.queue, c.unflushed = append(s.queue, &batch{data: data, deadline: c.env.Clock.Now().Add(c.options.DeliveryTimeout), done: done}), true
	return nil
}

func (c *Client) encodePlaced(from, to int64, records []Record) (record.Batch, error) {
	if from < 0 || to <= from || to-from > record.MaxPlacedSpan {
		return nil, errors.New("a placed batch covers from 1 to 2^31-1 offsets")
	}
	var builder record.Builder
	var headers []record.Header
	least, codec := from, record.None
	for _, r := range records {
		if r.Offset < least || r.Offset >= to {
			return nil, errors.New("the offsets of placed records must rise, and be those of their batch")
		}
		headers, least, codec = convertHeaders(headers[:0], r.Headers), r.Offset+1, record.Codec(c.options.Compression)
		builder.AddAt(record.Record{Timestamp: r.TimestampMs, Key: r.Key, Value: r.Value, Headers: headers}, int32(r.Offset-from))
	}
	codecs := record.BorrowCodecs(c.env.Memory)
	defer c.env.Memory.PutScratch(codecs)
	data, err := builder.Build(codecs, codec)
	if err == nil {
		data.Place(kafka.Offset(from), kafka.Offset(to))
	}
	return data, err
}

func convertHeaders(to []record.Header, headers []Header) []record.Header {
	for _, h := range headers {
		to = append(to, record.Header(h))
	}
	return to
}
