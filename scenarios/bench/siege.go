package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	siegeTime     = 40 * time.Second // so that half-sent frames time out
	siegeFiles    = 2048             // of which half are for connections
	siegeMaxMiB   = 512
	siegeMaxDelay = 2 * time.Second
)

// An abuse is what some connections do, each again and again until the node hangs up.
type abuse struct {
	connections int
	commit      func(*rawclient.Conn) error
}

func abuses(small, wide topic) []abuse {
	claim := func(size uint32) []byte { return append(binary.BigEndian.AppendUint32(nil, size), 0, 0) }
	sendAndWait := func(data []byte) func(*rawclient.Conn) error {
		return func(conn *rawclient.Conn) error {
			_, errWrite := conn.Write(data)
			_, errRead := conn.NextFrame()
			return errors.Join(errWrite, errRead)
		}
	}
	bomb := rawclient.NewBatch(0, string(make([]byte, 256<<20))).Compressed(kgo.ZstdCompression())
	million, most := &kmsg.MetadataRequest{Version: 9}, &kmsg.MetadataRequest{Version: 9}
	for i := range 1_000_000 {
		million.Topics = append(million.Topics, kmsg.MetadataRequestTopic{Topic: new(strconv.FormatInt(int64(i), 36))})
	}
	most.Topics = million.Topics[:200_000] // which is just allowed
	describe := rawclient.Frame(&kmsg.MetadataRequest{Version: 9, Topics: []kmsg.MetadataRequestTopic{{Topic: &wide.Name}}})
	return []abuse{
		{2, sendAndWait(claim(1<<31 - 1))},
		{200, sendAndWait(append(claim(50<<20), make([]byte, 49<<20)...))},
		{2, sendAndWait(rawclient.Frame(small.Produce(produceVersion, 0, bomb.Bytes())))},
		{2, sendAndWait(rawclient.Frame(million))},
		{2, sendAndWait(rawclient.Frame(most))},
		{500, sendAndWait(claim(1000))},
		{200, func(conn *rawclient.Conn) error { // it never reads
			_, err := conn.Write(describe)
			time.Sleep(50 * time.Millisecond)
			return err
		}},
	}
}

// measureSiege commits every abuse at once, on a node of its own with default settings, while a bystander produces.
func (s *session) measureSiege() error {
	s.cluster.Nodes[0].Limit("-n", siegeFiles)
	s.cluster.Nodes[0].Limit("-d", 2*siegeMaxMiB<<10) // which counts what was given back too
	if err := s.cluster.Start(); err != nil {
		return err
	}
	small, errSmall := s.newTopic(1)
	wide, errWide := s.newTopic(2000)
	if err := errors.Join(errSmall, errWide); err != nil {
		return err
	}
	all := abuses(small, wide)
	ctx, cancel := context.WithTimeout(context.Background(), siegeTime)
	var abusers sync.WaitGroup
	defer abusers.Wait()
	defer cancel()
	for _, a := range all {
		for range a.connections {
			abusers.Go(func() { a.repeat(ctx, small.ways[0]) })
		}
	}
	// Those who take the last descriptors come late, or they would keep out the other abusers.
	for range siegeFiles / 4 {
		abusers.Go(func() {
			time.Sleep(siegeTime / 2)
			abuse{commit: func(conn *rawclient.Conn) error { _, err := conn.NextFrame(); return err }}.repeat(ctx, small.ways[0])
		})
	}
	worst := make([]time.Duration, 2)
	workloads := []workload{smallRecords(), largeBatches()}
	err := together(slices.Repeat(small.ways, 2), func(conn *rawclient.Conn, i int32) (err error) {
		for req := small.Produce(produceVersion, 0, workloads[i].batch.Bytes()); ctx.Err() == nil && err == nil; time.Sleep(50 * time.Millisecond) {
			sent := time.Now()
			err = errors.Join(conn.Send(req), acknowledged(conn, req))
			worst[i] = max(worst[i], time.Since(sent))
		}
		return err
	})
	for i, w := range workloads {
		s.noteWithin(fmt.Sprintf("under siege, the slowest produce of %s, ms", w.name), milliseconds(worst[i]), milliseconds(siegeMaxDelay))
	}
	for _, defence := range []string{"raise it with ulimit -n", "and hardly any for", "others need the memory"} {
		if !strings.Contains(s.cluster.Nodes[0].Log(), defence) {
			err = errors.Join(err, fmt.Errorf("the siege has fallen short: the node never logged %q", defence))
		}
	}
	kib, errMemory := rig.MemoryKiB(s.cluster.Nodes[0].Pid(), "VmHWM")
	s.noteWithin("under siege, peak memory, MiB", float64(kib)/1024, siegeMaxMiB)
	return errors.Join(err, errMemory)
}

func (a abuse) repeat(ctx context.Context, dial dialer) {
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		conn, err := dial()
		if err != nil {
			continue
		}
		hangUp := func() { _ = conn.Close() }
		spare := context.AfterFunc(ctx, hangUp)
		for err == nil {
			err = a.commit(conn)
		}
		spare()
		hangUp()
	}
}
