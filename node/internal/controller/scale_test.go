package controller

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/view"
)

// A fleet is a cluster that has only its metadata. Each decision is encoded, and replayed as a broker would.
type fleet struct {
	testing.TB
	brokers, topics, partitions int // of each topic

	image     *metadata.Image
	random    rand.Source
	sentBytes int // to each broker
}

func newFleet(tb testing.TB, brokers, topics, partitions int) *fleet {
	f := &fleet{TB: tb, brokers: brokers, topics: topics, partitions: partitions, image: metadata.Empty(load(tb)), random: rand.NewPCG(1, 2)}
	f.decide(func(d *Decision) { d.Found("fleet") })
	for id := range kafka.BrokerID(brokers) {
		f.start(id)
	}
	return f
}

func (f *fleet) must(err error) {
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) decide(what func(*Decision)) {
	d := Decide(f.image, f.random)
	what(d)
	data, err := metadata.Encode(d.Records)
	f.must(err)
	f.image, err = f.image.Replay(f.image.Position+1, data)
	f.must(err)
	f.sentBytes += len(data)
}

func (f *fleet) start(id kafka.BrokerID) {
	f.decide(func(d *Decision) { d.Register(metadata.Broker{ID: id, Rack: fmt.Sprint("rack-", id%5)}, true) })
	f.decide(func(d *Decision) { d.Unfence(id) })
}

func (f *fleet) create() {
	for i := range f.topics {
		f.decide(func(d *Decision) {
			if codes := create(d, kmsg.CreateTopicsRequestTopic{Topic: fmt.Sprint("t", i), NumPartitions: int32(f.partitions), ReplicationFactor: 3}); codes[0] != kafka.None {
				f.Fatal(codes)
			}
		})
	}
}

// catchUp has leaders ask for every replica that is out of sync, so many in a report.
func (f *fleet) catchUp(perReport int) {
	changes := map[kafka.BrokerID][]call.ISRChange{}
	for t := range f.image.Topics() {
		for i, p := range t.Partitions {
			for _, id := range metadata.Without(t.Replicas[i], p.ISR...) {
				changes[p.Leader] = append(changes[p.Leader], call.ISRChange{
					Partition: call.Partition{Topic: t.ID, Index: int32(i)}, Epoch: p.Epoch, Add: []call.Life{{Broker: id, Epoch: f.image.Broker(id).Epoch}},
				})
			}
		}
	}
	for _, leader := range slices.Sorted(maps.Keys(changes)) {
		for some := range slices.Chunk(changes[leader], perReport) {
			f.decide(func(d *Decision) { d.Report(leader, &call.Report{ISRs: some}) })
		}
	}
}

func (f *fleet) restart(id kafka.BrokerID) {
	f.decide(func(d *Decision) { d.Stop(id) })
	f.start(id)
	f.catchUp(100)
	f.decide((*Decision).Rebalance)
}

// drain moves the replicas of broker 0 away. The moves end one by one, as throttled ones do.
func (f *fleet) drain() {
	req := &kmsg.AlterPartitionAssignmentsRequest{}
	for t := range f.image.Topics() {
		moves := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: t.Name}
		for i, replicas := range t.Replicas {
			if !slices.Contains(replicas, 0) {
				continue
			}
			to := metadata.Without(replicas, 0)
			for next := i; len(to) < len(replicas); next++ {
				to = metadata.With(to, kafka.BrokerID(1+next%(f.brokers-1)))
			}
			moves.Partitions = append(moves.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: int32(i), Replicas: kafka.Numbers(to)})
		}
		req.Topics = append(req.Topics, moves)
	}
	f.decide(func(d *Decision) { d.Reassign(req) })
	f.catchUp(1)
	for t := range f.image.Topics() {
		if len(t.Moves) > 0 {
			f.Fatalf("%s is still moving", t.Name)
		}
	}
}

func (f *fleet) snapshot() {
	data, err := f.image.Snapshot()
	f.must(err)
	_, err = metadata.Empty(f.image.Local).Restore(data)
	f.must(err)
	f.sentBytes += len(data)
}

func TestAMoveEndsInAFewBytesOnceEveryNodeCanReadThat(t *testing.T) {
	var sent [2]int
	var ends [2][]view.Partition
	for i, level := range []int16{metadata.SingleMoves - 1, metadata.SingleMoves} {
		f := newFleet(t, 6, 1, 300)
		f.decide(func(d *Decision) { d.finalize(metadata.Feature{Name: metadata.OwnFeature, Level: level}) })
		f.create()
		f.sentBytes = 0
		f.drain()
		sent[i], ends[i] = f.sentBytes, f.image.View().Partitions
	}
	if diff := cmp.Diff(ends[0], ends[1]); diff != "" {
		t.Error(diff)
	}
	if sent[0] < 10*sent[1] {
		t.Errorf("at the two levels, the drain took %v bytes", sent)
	}
}

// BenchmarkFleet has 2,000 replicas on each of 10 and of 100 brokers, in many small topics and in ten large ones.
// A job about one broker should cost the same at both sizes, and one about all of them ten times as much.
func BenchmarkFleet(b *testing.B) {
	jobs := []struct {
		name string
		run  func(*fleet)
	}{
		{"create", (*fleet).create},
		{"fence", func(f *fleet) { f.decide(func(d *Decision) { d.Fence(0) }) }},
		{"restart", func(f *fleet) { f.restart(0) }},
		{"drain", (*fleet).drain},
		{"takeover", func(f *fleet) { f.decide((*Decision).Resume) }},
		{"snapshot", (*fleet).snapshot},
	}
	for _, shape := range [][3]int{{10, 667, 10}, {100, 6667, 10}, {10, 10, 667}, {100, 10, 6667}} {
		empty := newFleet(b, shape[0], shape[1], shape[2])
		full := *empty
		full.create()
		for _, job := range jobs {
			b.Run(fmt.Sprintf("brokers=%d/topics=%d/%s", shape[0], shape[1], job.name), func(b *testing.B) {
				f := full
				for b.Loop() {
					if f = full; job.name == "create" {
						f = *empty
					}
					f.TB, f.sentBytes = b, 0
					job.run(&f)
				}
				b.ReportMetric(float64(f.sentBytes)/1000, "kB/broker")
			})
		}
	}
}
