package process

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

func TestFetchesOfManyPartitionsNeedFewDescriptors(t *testing.T) {
	const partitions = 250
	node := rig.Node(t)
	node.Limit("-n", 128)
	rig.Must(t, node.Start())
	conn := dial(t, node.Address)
	topic, err := conn.Create(rawclient.NewTopic("orders", partitions))
	rig.Must(t, err)
	for partition := range int32(partitions) {
		produce(t, conn, topic, partition, batchOf("a"))
	}
	resp, err := rawclient.Call[*kmsg.FetchResponse](conn, topic.Fetch(12, make([]int64, partitions)...))
	rig.Must(t, err)
	for _, row := range resp.Topics[0].Partitions {
		if row.ErrorCode != 0 || len(row.RecordBatches) == 0 {
			t.Fatalf("got %+v", row)
		}
	}
}

func TestAFloodOfConnectionsIsTurnedAwayAndShutsOutNoVoter(t *testing.T) {
	const descriptors, flood = 256, 1000
	c, err := rig.NewCluster(t.TempDir(), rig.Layout{Brokers: 1})
	rig.Must(t, err)
	t.Cleanup(c.Kill)
	node := c.Nodes[0]
	node.Limit("-n", descriptors)
	rig.Must(t, c.Start())
	early := dial(t, node.Address)
	greet := func(conn *rawclient.Conn) error {
		_, err := rawclient.Call[*kmsg.ApiVersionsResponse](conn, &kmsg.ApiVersionsRequest{})
		return err
	}
	rig.Must(t, greet(early))

	var served []*rawclient.Conn
	for range flood {
		conn := dial(t, node.Address)
		if err := greet(conn); err == nil {
			served = append(served, conn)
		} else if _ = conn.Close(); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a connection was neither served nor closed")
		}
	}
	if len(served) < descriptors/4 || len(served) > descriptors/2 {
		t.Errorf("%d connections were served", len(served))
	}
	rig.Must(t, greet(dial(t, node.ControllerAddress)))
	topic, err := early.Create(rawclient.NewTopic("orders", 1))
	rig.Must(t, errors.Join(err, kerr.ErrorForCode(produce(t, early, topic, 0, batchOf("a")).ErrorCode)))
	if warnings := strings.Count(node.Log(), "raise it with ulimit -n"); warnings == 0 || warnings > flood/10 {
		t.Errorf("%d warnings", warnings)
	}

	for _, conn := range served {
		rig.Must(t, conn.Close())
	}
	rig.Must(t, rig.Await(func() error { return greet(dial(t, node.Address)) }))
}
