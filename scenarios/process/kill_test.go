package process

import (
	"math/rand/v2"
	"testing"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

func dial(t *testing.T, address string) *rawclient.Conn {
	t.Helper()
	conn, err := rawclient.Dial(address)
	rig.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestKillUnderLoadLosesAndRepeatsNoAcknowledgedRecord(t *testing.T) {
	const kills, producers = 20, 3
	for _, flush := range []string{"1", "9223372036854775807"} {
		t.Run("flush.messages="+flush, func(t *testing.T) {
			t.Parallel()
			node := rig.StartNode(t, "log.flush.offset.checkpoint.interval.ms=20")
			topic, err := dial(t, node.Address).Create(rawclient.NewTopic("orders", partitions, "segment.bytes", "1048576", "flush.messages", flush))
			rig.Must(t, err)
			r := record(t, node.Address, topic)
			for range producers {
				rig.Must(t, r.Produce(0))
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range kills {
				r.awaitAcknowledged(300 + random.IntN(600))
				node.Kill()
				rig.Must(t, node.Start())
			}
			r.judge()
		})
	}
}
