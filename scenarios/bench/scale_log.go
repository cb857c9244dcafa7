package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// measureLog fills one partition with records that are a millisecond apart.
func (s *session) measureLog(gigabytes int) error {
	const lookups = 2000
	t, err := s.newTopic(1)
	if err != nil {
		return err
	}
	batch := mediumBatches().batch
	batches := int64(gigabytes) * 1e9 / int64(len(batch.Bytes()))
	records := batches * int64(batch.NumRecords)
	firstMs := time.Now().UnixMilli() - records
	onLeader := func(work func(conn *rawclient.Conn) error) func() error {
		return func() error {
			return together(t.ways, func(conn *rawclient.Conn, _ int32) error { return work(conn) })
		}
	}
	appendFrom := func(conn *rawclient.Conn, ms int64) error {
		batch.FirstTimestamp, batch.MaxTimestamp = ms, ms+int64(batch.LastOffsetDelta)
		req := t.Produce(produceVersion, 0, batch.Bytes())
		return errors.Join(conn.Send(req), acknowledged(conn, req))
	}
	fill := onLeader(func(conn *rawclient.Conn) (err error) {
		defer syscall.Sync()
		for i := int64(0); i < batches && err == nil; i++ {
			err = appendFrom(conn, firstMs+i*int64(batch.NumRecords))
		}
		return err
	})
	search := onLeader(func(conn *rawclient.Conn) error {
		for random, left := rand.New(rand.NewPCG(1, 1)), lookups; left > 0; left-- {
			offset := random.Int64N(records)
			resp, err := rawclient.Call[*kmsg.ListOffsetsResponse](conn, t.ListOffsets(7, firstMs+offset, 0))
			if err != nil || resp.Topics[0].Partitions[0].Offset != offset {
				return errors.Join(err, fmt.Errorf("the time of offset %d does not lead to it", offset))
			}
		}
		return nil
	})
	resume := onLeader(func(conn *rawclient.Conn) error { return insist(conn, t.Produce(produceVersion, 0, batch.Bytes())) })
	return inTurn(fill, search, // which warms the broker
		func() error { return s.noteTimed(fmt.Sprint("find ", lookups, " offsets by time"), search) },
		func() error { return s.noteMemory("memory, MiB", "VmRSS") },
		func() error { return s.noteRestart("after kill -9, start and write", s.kill, resume) },
	)
}
