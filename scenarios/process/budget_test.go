package process

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// A pauper is a node whose budget has room for one of its large batches, and not for two.
type pauper struct {
	*testing.T
	node  *rig.Broker
	topic rawclient.Topic
}

func startPauper(t *testing.T, partitions int32) pauper {
	p := pauper{T: t, node: rig.StartNode(t, "queued.max.request.bytes=1500000")}
	var err error
	p.topic, err = p.dial().Create(rawclient.NewTopic("orders", partitions))
	rig.Must(t, err)
	return p
}

func (p pauper) dial() *rawclient.Conn {
	conn, err := rawclient.Dial(p.node.Address)
	rig.Must(p, err)
	p.Cleanup(func() { _ = conn.Close() })
	return conn
}

func largeBatch() *rawclient.Batch { return batchOf(strings.Repeat("x", 1_000_000)) }

func TestProducersThatOutrunTheBudgetAllGetThrough(t *testing.T) {
	t.Parallel()
	const producers, requests = 12, 5
	p := startPauper(t, 1)
	req := p.topic.Produce(9, 0, largeBatch().Bytes())
	var running sync.WaitGroup
	for range producers {
		conn := p.dial()
		running.Go(func() {
			err := conn.Send(slices.Repeat([]kmsg.Request{req}, requests)...)
			for i := 0; i < requests && err == nil; i++ {
				_, err = conn.Receive(req)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if row := produce(t, p.dial(), p.topic, 0, batchOf("last")); row.BaseOffset != producers*requests {
		t.Errorf("%d batches were stored", row.BaseOffset)
	}
}

func TestAHalfSentRequestMakesWayForOthers(t *testing.T) {
	t.Parallel()
	p := startPauper(t, 1)
	staller := p.dial()
	_, err := staller.Write(append(binary.BigEndian.AppendUint32(nil, 1_000_000), make([]byte, 900_000)...))
	rig.Must(t, err)
	rig.Must(t, kerr.ErrorForCode(produce(t, p.dial(), p.topic, 0, largeBatch()).ErrorCode))
	rig.AwaitLog(t, p.node, "its request does not arrive")
	if _, err := staller.NextFrame(); err == nil {
		t.Error("half a request was answered")
	}
}

func TestAClientThatNeverReadsIsDroppedWhenMemoryIsShort(t *testing.T) {
	t.Parallel()
	p := startPauper(t, 1000)
	requests := slices.Repeat([]kmsg.Request{&kmsg.MetadataRequest{Version: 9}}, 1000)
	rig.Must(t, p.dial().Send(requests...))
	rig.Must(t, p.dial().Send(requests...))
	rig.AwaitLog(t, p.node, "its replies")
	rig.Must(t, kerr.ErrorForCode(produce(t, p.dial(), p.topic, 0, batchOf("served")).ErrorCode))
}

func TestABatchThatDecompressesToMoreThanTheBudgetIsStillJudged(t *testing.T) {
	t.Parallel()
	p := startPauper(t, 1)
	for mib, want := range map[int]error{20: nil, 70: kerr.MessageTooLarge} {
		batch := batchOf(slices.Repeat([]string{strings.Repeat("x", 1<<20)}, mib)...).Compressed(kgo.ZstdCompression())
		if got := kerr.ErrorForCode(produce(t, p.dial(), p.topic, 0, batch).ErrorCode); got != want { //nolint:errorlint // a code has one error
			t.Errorf("%d MiB: got %v", mib, got)
		}
	}
}

func TestARequestThatMustWaitItsTurnHoldsNoMemory(t *testing.T) {
	t.Parallel()
	p := startPauper(t, 2)
	poll := p.topic.Fetch(12, 0)
	poll.MaxWaitMillis = 600_000
	wide := &kmsg.MetadataRequest{Version: 9, Topics: slices.Repeat([]kmsg.MetadataRequestTopic{{Topic: &p.topic.Name}}, 3000)}
	for _, requests := range [][]kmsg.Request{{poll, p.topic.Produce(9, 1, largeBatch().Bytes())}, {wide, poll}} {
		conn := p.dial()
		go conn.Send(requests...) //nolint:errcheck // it may block until the test ends
	}
	for range 20 {
		rig.Must(t, kerr.ErrorForCode(produce(t, p.dial(), p.topic, 1, largeBatch()).ErrorCode))
	}
}

func TestAReplyThatIsLargerThanTheBudgetArrivesEvenAfterAHalfClose(t *testing.T) {
	t.Parallel()
	p, req := startPauper(t, 1), &kmsg.MetadataRequest{Version: 12}
	for i := range 50_000 {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: new(fmt.Sprint("missing-", i))})
	}
	conn := p.dial()
	rig.Must(t, errors.Join(conn.Send(req), conn.Conn.(*net.TCPConn).CloseWrite()))
	resp, err := conn.Receive(req)
	if rig.Must(t, err); len(resp.(*kmsg.MetadataResponse).Topics) != len(req.Topics) {
		t.Error("topics are missing")
	}
	if _, err := conn.NextFrame(); !errors.Is(err, io.EOF) {
		t.Errorf("the connection ends with %v", err)
	}
}
