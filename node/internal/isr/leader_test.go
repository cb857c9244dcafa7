package isr

import (
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

const maxLag = 10 * time.Second

// TestTranscripts plays the files in testdata to broker 1, which leads the replicas
// 1, 2 and 3. Each is in its life 0. Rewrite them with -rewrite.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := &stage{image: metadata.Empty(&config.Server{})}
		s.image.Brokers = []metadata.Broker{{ID: 1}, {ID: 2}, {ID: 3}}
		datadriven.RunTest(t, path, s.play)
	})
}

type stage struct {
	*Leader
	image     *metadata.Image
	now       env.Time
	epoch     int32
	committed kafka.Offset
}

func (s *stage) play(t *testing.T, line *datadriven.TestData) string {
	number := func(key string) (n int) {
		line.MaybeScanArgs(t, key, &n)
		return n
	}
	switch line.Cmd {
	case "lead":
		s.Leader, s.committed = New(kafka.Offset(number("end")), maxLag), kafka.Offset(number("committed"))
		fallthrough
	case "state":
		s.epoch++
		state := &metadata.Partition{Leader: 1, Epoch: s.epoch, MinISR: number("min")}
		var isr []int
		line.ScanArgs(t, "isr", &isr)
		for _, id := range isr {
			state.ISR = append(state.ISR, kafka.BrokerID(id))
		}
		s.Adopt(state, []kafka.BrokerID{1, 2, 3}, s.now)
	case "write":
		s.Written(kafka.Offset(number("end")), s.now)
	case "fetch":
		s.Fetched(call.Life{Broker: kafka.BrokerID(number("by")), Epoch: kafka.BrokerEpoch(number("life"))}, kafka.Offset(number("offset")), s.now)
	case "wait":
		s.now = s.now.Add(time.Duration(number("seconds")) * time.Second)
	default:
		t.Fatalf("there is no command %q", line.Cmd)
	}
	s.committed = max(s.committed, min(s.Committable(), s.end))
	answer := fmt.Sprintf("committed=%d settled=%v", s.committed, s.Settled(s.committed))
	if change, ok := s.Propose(s.image, s.committed, s.now); ok {
		answer += fmt.Sprintf("\nproposes add=%v remove=%v", change.Add, change.Remove)
	}
	return answer
}
