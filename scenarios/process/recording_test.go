package process

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/checker/workload"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	partitions = 4
	// A value is padded so that segments roll, and a write spans pages and can be cut short.
	valueBytes = 1500
	// window is how many records a producer of the workload may have unanswered.
	window = 64
)

// A recording is the workload of odradek verify, held to more: any error that
// reaches an application fails the test, as does a record without an answer.
type recording struct {
	*workload.Recording
	t     *testing.T
	topic rawclient.Topic
}

func record(t *testing.T, addresses string, topic rawclient.Topic) *recording {
	r := workload.New(workload.Options{Topic: topic.Name, Partitions: partitions, ValueBytes: valueBytes, Client: []kgo.Opt{
		kgo.SeedBrokers(strings.Split(addresses, ",")...), kgo.ProducerBatchMaxBytes(8 << 10),
		// These make a client notice soon that a cluster has changed.
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }),
		kgo.ProduceRequestTimeout(time.Second), kgo.RequestTimeoutOverhead(time.Second),
	}})
	t.Cleanup(r.Close)
	return &recording{r, t, topic}
}

// await repeats a check of the progress until it passes.
func (r *recording) await(check func(workload.Progress) error) {
	r.t.Helper()
	err := rig.Await(func() error {
		if p := r.Progress(); len(p.Errors) == 0 {
			return check(p)
		}
		return nil
	})
	rig.Must(r.t, errors.Join(append(r.Progress().Errors, err)...))
}

// awaitAcknowledged waits for that many more records, of any producer.
func (r *recording) awaitAcknowledged(more int) {
	r.t.Helper()
	wanted := r.Progress().Acknowledged + more
	r.await(func(p workload.Progress) error {
		if p.Acknowledged < wanted {
			return fmt.Errorf("%d records are not acknowledged", wanted-p.Acknowledged)
		}
		return nil
	})
}

// awaitProgress waits until each partition has acknowledged a record that each producer sent from now on.
func (r *recording) awaitProgress() {
	r.t.Helper()
	from := r.Progress().Sent
	r.await(func(p workload.Progress) error {
		if p.Reached < from {
			return fmt.Errorf("a producer is stuck on a partition: %+v", p)
		}
		return nil
	})
}

// judge ends the load, and checks the history.
func (r *recording) judge() {
	r.t.Helper()
	report, err := r.Finish(90 * time.Second)
	rig.Must(r.t, errors.Join(append(report.Errors, err)...))
	if report.Acknowledged < report.Sent {
		r.t.Errorf("%d records have no answer", report.Sent-report.Acknowledged)
	}
	for _, violation := range report.Violations {
		r.t.Error(violation)
	}
}
