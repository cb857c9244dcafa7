package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

const (
	produceVersion = 9
	fetchVersion   = 12
)

// A workload sends one frame again and again, so that the client costs little
// and the broker is what is measured.
type workload struct {
	name      string
	batch     *rawclient.Batch
	producers int
	inFlight  int           // of each producer
	requests  int           // of each producer in a round
	pause     time.Duration // after each request
}

// orders returns a batch of values that compress as business events do.
func orders(count, sizeBytes int, codec kgo.CompressionCodec) *rawclient.Batch {
	random := rand.New(rand.NewPCG(uint64(count), uint64(sizeBytes)))
	values := make([]string, count)
	for i := range values {
		var value strings.Builder
		for value.Len() < sizeBytes {
			fmt.Fprintf(&value, `{"customer":%d,"item":"sku-%05d","paid":true}`, random.Uint32(), random.IntN(50_000))
		}
		values[i] = value.String()[:sizeBytes]
	}
	return rawclient.NewBatch(time.Now().UnixMilli(), values...).Compressed(codec)
}

func acknowledged(conn *rawclient.Conn, req *kmsg.ProduceRequest) error {
	resp, err := conn.Receive(req)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode)
}

// produce is one round.
func produce(topic topic, w workload) error {
	batch := w.batch.Bytes()
	return together(slices.Repeat(topic.ways, max(w.producers/len(topic.ways), 1)), func(conn *rawclient.Conn, client int32) (err error) {
		req := topic.Produce(produceVersion, client%int32(len(topic.ways)), batch)
		frame := rawclient.Frame(req)
		for step := 0; step < w.requests+w.inFlight && err == nil; step++ {
			if step >= w.inFlight {
				err = acknowledged(conn, req)
			}
			if step < w.requests && err == nil {
				_, err = conn.Write(frame)
				time.Sleep(w.pause)
			}
		}
		return err
	})
}

func (s *session) measureProduce(w workload) (topic, error) {
	topic, err := s.newTopic(w.producers)
	if err != nil {
		return topic, err
	}
	return topic, s.measureProduceTo(topic, w)
}

func (s *session) measureProduceTo(topic topic, w workload) error {
	requests := w.producers * w.requests
	wall, cpu, err := s.best(requests*len(w.batch.Bytes()), func() error { return produce(topic, w) })
	s.note("produce "+w.name+", CPU µs a request", microseconds(cpu)/float64(requests))
	s.note("produce "+w.name+", wall µs a request", microseconds(wall)/float64(requests))
	return err
}

// consume fetches a partition up to an offset, and calls arrived for each reply with records.
func consume(conn *rawclient.Conn, topic rawclient.Topic, partition int32, end int64, arrived func()) error {
	req := topic.Fetch(fetchVersion, 0)
	asked := &req.Topics[0].Partitions[0]
	req.MaxWaitMillis, asked.Partition = 500, partition
	for asked.FetchOffset < end {
		resp, err := rawclient.Call[*kmsg.FetchResponse](conn, req)
		if err != nil {
			return err
		}
		row := &resp.Topics[0].Partitions[0]
		if err := kerr.ErrorForCode(row.ErrorCode); err != nil {
			return err
		}
		for _, next := range rawclient.Batches(row.RecordBatches) {
			asked.FetchOffset = next
		}
		if len(row.RecordBatches) > 0 {
			arrived()
		}
	}
	return nil
}

// readBack fetches what so many rounds of a workload have written, and returns its gigabytes.
func readBack(topic topic, w workload, rounds int) (float64, error) {
	batches := rounds * w.requests
	return float64(w.producers*batches*len(w.batch.Bytes())) / 1e9, together(topic.ways, func(conn *rawclient.Conn, partition int32) error {
		return consume(conn, topic.Topic, partition, int64(batches)*int64(w.batch.NumRecords), func() {})
	})
}

func (s *session) measureFetch(name string, topic topic, w workload) error {
	var gigabytes float64
	wall, cpu, err := s.best(0, func() (err error) {
		gigabytes, err = readBack(topic, w, rounds)
		return err
	})
	s.note(name+", CPU ms a GB", milliseconds(cpu)/gigabytes)
	s.note(name+", wall ms a GB", milliseconds(wall)/gigabytes)
	return err
}
