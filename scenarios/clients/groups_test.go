//go:build peers

package clients

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func TestGroupsRebalanceAndResumeThroughACoordinatorsDeath(t *testing.T) {
	const cooperative, consumerProtocol = " partition.assignment.strategy=", "group.protocol=consumer"
	javaClassic, javaConsumer := javaMember(classicTimeouts), javaMember(consumerProtocol)
	librdkafka := func(settings string) member {
		return pythonMember(rig.PythonClients, "member_confluent_kafka.py", settings)
	}
	for _, test := range []struct {
		name          string
		peer          rig.Peer
		first, second member // the second is like the first unless it is given
		long          bool
		onZooKeeper   bool
	}{
		{name: "Java", peer: rig.ApacheKafka, first: javaClassic},
		{name: "Java with consumer protocol", peer: rig.ApacheKafka, first: javaConsumer},
		{name: "Java with cooperative rebalancing", peer: rig.ApacheKafka, long: true,
			first: javaMember(classicTimeouts + cooperative + "org.apache.kafka.clients.consumer.CooperativeStickyAssignor")},
		{name: "Java with both protocols at once on ZooKeeper", peer: rig.ApacheKafka, first: javaClassic, second: javaConsumer, long: true, onZooKeeper: true},
		{name: "librdkafka", peer: rig.PythonClients, first: librdkafka(classicTimeouts + cooperative + "cooperative-sticky")},
		{name: "librdkafka with consumer protocol", peer: rig.PythonClients, first: librdkafka(consumerProtocol), long: true},
		{name: "franz-go", first: franzMember()},
		{name: "franz-go with consumer protocol on ZooKeeper", first: franzMember(kgo.ServerSideBalancer()), onZooKeeper: true},
		{name: "sarama", first: saramaMember(sarama.DefaultVersion)},
		{name: "sarama as for Kafka 0.11", first: saramaMember(sarama.V0_11_0_0), long: true},
		{name: "kafka-python", peer: rig.PythonClients, first: pythonMember(rig.PythonClients, "member_kafka_python.py", "")},
		{name: "kafka-python 2", peer: rig.OldKafkaPython, first: pythonMember(rig.OldKafkaPython, "member_kafka_python.py", ""), long: true},
		{name: "KafkaJS", peer: rig.KafkaJS, first: kafkaJSMember()},
	} {
		if test.long && !rig.Long {
			continue
		}
		t.Run(test.name, func(t *testing.T) {
			rig.Need(t, test.peer)
			t.Parallel()
			if test.second == nil {
				test.second = test.first
			}
			newReading(t, test.onZooKeeper).play(test.first, test.second)
		})
	}
}

const (
	readingGroup      = "billing"
	readingPartitions = 4
)

// A reading is one group on a cluster of its own. The values are numbered from 0.
type reading struct {
	*testing.T
	*rig.Cluster
	client *kgo.Client
	sent   int
}

// startGroupCluster returns three brokers whose groups soon notice a member's death.
func startGroupCluster(t *testing.T, onZooKeeper bool, properties ...string) *rig.Cluster {
	layout := rig.Layout{Brokers: 3, Properties: append([]string{
		"min.insync.replicas=2", "offsets.topic.num.partitions=3", "group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=1000",
		fmt.Sprint("group.consumer.session.timeout.ms=", memberSession.Milliseconds()), fmt.Sprint("group.consumer.heartbeat.interval.ms=", memberHeartbeat.Milliseconds()),
	}, properties...)}
	if onZooKeeper {
		layout.Ensemble = rig.StartEnsemble(t, 1)
		layout.Properties = append(layout.Properties, "zookeeper.session.timeout.ms=3000", "zookeeper.connection.timeout.ms=60000")
	}
	return rig.StartCluster(t, layout)
}

func newReading(t *testing.T, onZooKeeper bool) *reading {
	c := startGroupCluster(t, onZooKeeper)
	_, _, err := c.Create("orders", readingPartitions)
	rig.Must(t, err)
	return &reading{T: t, Cluster: c, client: rig.Client(t, c.Addresses(), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond))}
}

func (r *reading) play(first, second member) {
	a := r.start(first)
	r.feedUntil(a)
	b := r.start(second)
	r.feedUntil(a, b)

	coordinator := kadm.NewClient(r.client).FindGroupCoordinators(r.Context(), readingGroup)[readingGroup]
	rig.Must(r, coordinator.Err)
	r.Node(coordinator.NodeID).Kill()
	r.feedUntil(a, b)
	rig.Must(r, r.Start())

	// Their successor gets all partitions, and none of what they have read.
	a.stop()
	b.stop()
	resumedAt, c := r.sent, r.start(first)
	r.feedUntil(c)
	if read := slices.Concat(a.values(), b.values()); len(slices.Compact(slices.Sorted(slices.Values(read)))) != resumedAt {
		r.Errorf("of %d records the first two have read %v", resumedAt, read)
	}
	if read := slices.Compact(slices.Sorted(slices.Values(c.values()))); read[0] != resumedAt || len(read) != r.sent-resumedAt {
		r.Errorf("of the records from %d to %d the third has read %v", resumedAt, r.sent-1, read)
	}
}

// feedUntil produces until each of the members has read something new, and then waits for the group's commits.
func (r *reading) feedUntil(members ...*running) {
	r.Helper()
	from := r.sent
	rig.Must(r, rig.Await(func() error {
		for partition := range int32(readingPartitions) {
			rig.Must(r, r.client.ProduceSync(bounded(r.T), &kgo.Record{Topic: "orders", Partition: partition, Value: fmt.Append(nil, r.sent)}).FirstErr())
			r.sent++
		}
		time.Sleep(200 * time.Millisecond)
		if slices.ContainsFunc(members, func(m *running) bool { return slices.Max(append(m.values(), -1)) < from }) {
			return errors.New("a member reads nothing")
		}
		return nil
	}))
	rig.Must(r, rig.Await(func() error {
		offsets, err := kadm.NewClient(r.client).FetchOffsets(r.Context(), readingGroup)
		committed := 0
		offsets.Each(func(o kadm.OffsetResponse) { committed += int(o.At) })
		if committed != r.sent {
			return errors.Join(fmt.Errorf("%d of %d records are committed", committed, r.sent), err)
		}
		return nil
	}))
}

type running struct {
	stop func()
	mu   sync.Mutex
	out  bytes.Buffer
}

func (r *reading) start(m member) *running {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	run := &running{stop: func() { cancel(); done.Wait() }}
	done.Go(func() {
		if err := m(ctx, r.Addresses(), readingGroup, run); err != nil {
			r.Error(err)
		}
	})
	r.Cleanup(run.stop)
	return run
}

func (m *running) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.out.Write(p)
}

func (m *running) values() (values []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for line := range strings.Lines(m.out.String()) {
		if value, err := strconv.Atoi(strings.TrimSuffix(line, "\n")); err == nil && strings.HasSuffix(line, "\n") {
			values = append(values, value)
		}
	}
	return values
}

func TestKafkasToolsRunAGroup(t *testing.T) {
	t.Parallel()
	const consumerTool, groupsTool = "consumer.ConsoleConsumer", "consumer.group.ConsumerGroupCommand"
	operate(t, func(o operator) {
		o.run(topicsTool, "--create --topic orders --partitions 1")
		rig.Must(o.t, rig.Client(o.t, o.Addresses()).ProduceSync(bounded(o.t), &kgo.Record{Topic: "orders", Value: []byte("a")}, &kgo.Record{Topic: "orders", Value: []byte("b")}).FirstErr())
		o.run(consumerTool, "--topic orders --group billing --from-beginning --max-messages 1", `\Aa\n\z`)
		theirs := o.run(groupsTool, "--describe --group billing", `^billing +orders +0 +1 +2 +1 `)
		ours := rig.Run(o.t, rig.Odradek(o.t, "groups", "--describe", "--group", "billing", "--bootstrap-server", o.Addresses()))
		if words := strings.Join(strings.Fields(ours), " "); !strings.HasSuffix(strings.Join(strings.Fields(theirs), " "), words) {
			o.t.Errorf("Kafka's tool prints\n%s\nand ours\n%s", theirs, ours)
		}
		o.run(consumerTool, "--topic orders --group billing --max-messages 1 --command-property group.protocol=consumer", `\Ab\n\z`)
		// The tool ends after this much silence, which must cover its start beside the long tier's sweeps.
		silenceMs := "3000"
		if rig.Long {
			silenceMs = "20000"
		}
		// That is the partition which Java's hash of the group names.
		o.await(consumerTool, "--topic __consumer_offsets --partition 9 --offset earliest --timeout-ms "+silenceMs+" --formatter "+tools+"consumer.OffsetsMessageFormatter",
			`"group":"billing","topic":"orders","partition":0.*"offset":2,`)
		if rig.Long {
			o.run(groupsTool, "--reset-offsets --group billing --all-topics --to-earliest --execute", `^billing +orders +0 +0\b`)
			o.run(groupsTool, "--list --type --state", `^billing +Consumer +Empty`)
			o.run(groupsTool, "--delete-offsets --group billing --topic orders", "Successful")
			o.run(groupsTool, "--delete --group billing", "was successful")
		}
	})
}
