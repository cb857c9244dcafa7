package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker/workload"
	"odradek/cmd/odradek/internal/client"
)

const (
	// Producers is how many write side by side.
	Producers        = 2
	valueBytes       = 100
	progressInterval = 5 * time.Second
)

// A Trial is a run of the command, set up.
type Trial struct {
	Cluster           client.Config
	LeaderAck         bool
	Partitions        int32
	ReplicationFactor int16 // or -1 for the cluster's default
	Configs           []kmsg.CreateTopicsRequestTopicConfig
	Duration          time.Duration
	Rate              int           // records a second
	Patience          time.Duration // for each step before and after the load
	KeepTopic         bool
	Progress          io.Writer
}

// Run returns an error if the load could not start. When ctx ends, the load ends early and is judged.
func (t Trial) Run(ctx context.Context) (*Result, error) {
	admin, err := t.Cluster.Connect(ctx, kgo.ProduceRequestTimeout(t.Cluster.RequestTimeout), kgo.RequestTimeoutOverhead(t.Cluster.RequestTimeout))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	topic := newTopic(admin, t.Cluster.RequestTimeout, t.Patience)
	replicas, err := topic.create(ctx, t)
	if err != nil {
		return nil, err
	}
	result := &Result{Topic: topic.name, Partitions: t.Partitions, ReplicationFactor: replicas, Acks: "all"}
	if t.LeaderAck {
		result.Acks = "1"
	}
	fmt.Fprintf(t.Progress, "Writing up to %d records a second for %v, with acks=%s, to %s (%s, %s). Ctrl-C ends that early.\n",
		t.Rate, t.Duration, result.Acks, topic.name, counted(int(t.Partitions), "partition"), counted(replicas, "replica"))

	recording := workload.New(workload.Options{
		Client: admin.Opts(), Topic: topic.name, Partitions: int(t.Partitions), ValueBytes: valueBytes, LeaderAck: t.LeaderAck,
	})
	defer recording.Close()
	if err := t.load(ctx, recording); err != nil {
		return nil, errors.Join(err, topic.remove())
	}
	fmt.Fprintln(t.Progress, "Reading everything back.")
	result.take(recording.Finish(t.Patience))

	if result.TopicKept = !result.TopicGone && (t.KeepTopic || !result.OK); result.OK && !t.KeepTopic {
		if err := topic.remove(); err != nil {
			result.TopicKept = true
			fmt.Fprintln(t.Progress, "warning:", err)
		}
	}
	return result, nil
}

func (t Trial) load(ctx context.Context, recording *workload.Recording) error {
	err := recording.Consume()
	for i := 0; i < Producers && err == nil; i++ {
		err = recording.Produce(Producers * time.Second / time.Duration(t.Rate))
	}
	began, end, tick := time.Now(), time.After(t.Duration), time.Tick(progressInterval)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-end:
			return nil
		case <-tick:
			p := recording.Progress()
			fmt.Fprintf(t.Progress, "%6v  %d sent, %d acknowledged, %d given up, %d read\n",
				time.Since(began).Round(time.Second), p.Sent, p.Acknowledged, p.Failed, p.Read)
		}
	}
	return err
}
