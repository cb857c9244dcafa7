package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/multierr"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/registry"
)

var errStopped = errors.New("stopped before the end of the input")

// Run sends each line of in, until that ends or ctx does, and waits for what it
// has sent. It names the lines that fail on warnings as they do.
func (p *Producer) Run(ctx context.Context, in io.Reader, warnings io.Writer) error {
	client, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, encoder := range []*registry.Encoder{p.keys, p.values} {
		if err := encoder.Prepare(ctx); err != nil {
			return err
		}
	}

	reading, stop := context.WithCancel(ctx)
	defer stop()
	receipts := &receipts{warnings: warnings, stop: stop}
	// A read of a terminal cannot be interrupted, so it gets a goroutine that may be left behind.
	ended := make(chan error, 1)
	go func() { ended <- p.send(reading, client, newLineReader(in), receipts) }()
	select {
	case err = <-ended:
	case <-reading.Done():
		err = errStopped
	}
	err = multierr.Combine(err, client.Flush(context.WithoutCancel(ctx)), receipts.verdict())
	if stuck := receipts.timedOut(); stuck != nil {
		explain(ctx, client, stuck, warnings)
	}
	return err
}

// explain says what the cluster knows of a record's partition. franz-go retries
// whatever kept the record out, and then reports only the timeout.
func explain(ctx context.Context, client *kgo.Client, stuck *kgo.Record, warnings io.Writer) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	cluster, _ := kadm.NewClient(client).Metadata(ctx, stuck.Topic)
	p, known := cluster.Topics[stuck.Topic].Partitions[stuck.Partition]
	if !known {
		return
	}
	leader := "no leader"
	for _, b := range cluster.Brokers {
		if b.NodeID == p.Leader {
			leader = fmt.Sprintf("the leader %d at %s:%d", b.NodeID, b.Host, b.Port)
		}
	}
	fmt.Fprintf(warnings, "%s-%d has %s, and %d of %d replicas in sync; acks=all needs min.insync.replicas of them. `odradek status` may say more\n",
		p.Topic, p.Partition, leader, len(p.ISR), len(p.Replicas))
}

// The range of batch limits that franz-go takes.
const (
	minBatchBytes   = 512
	maxRequestBytes = 1 << 30
)

// Connect waits for the topic, and returns a client that writes to it.
func (p *Producer) Connect(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	maxBatchBytes, err := p.prepare(ctx)
	if err != nil {
		return nil, err
	}
	limits := []kgo.Opt{kgo.ProducerBatchMaxBytes(maxBatchBytes), kgo.BrokerMaxWriteBytes(maxRequestBytes), kgo.BrokerMaxReadBytes(maxRequestBytes)}
	return p.cluster.Connect(ctx, slices.Concat(p.options, limits, options)...)
}

// prepare waits for the topic and returns the size of the largest batch. franz-go
// fills batches up to that, so by default it is the size that the topic takes.
func (p *Producer) prepare(ctx context.Context) (int32, error) {
	client, err := p.cluster.Connect(ctx)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	if err := p.target.Await(ctx, client); err != nil {
		return 0, err
	}
	limit := p.maxBatchBytes
	if limit == 0 {
		limit = topicLimit(ctx, client, p.target.Topic)
	}
	return max(minBatchBytes, min(limit, maxRequestBytes)), nil
}

// topicLimit falls back on Kafka's default, as a client that may write need not be allowed to ask.
func topicLimit(ctx context.Context, client *kgo.Client, topic string) int32 {
	resources, _ := kadm.NewClient(client).DescribeTopicConfigs(ctx, topic)
	for _, resource := range resources {
		for _, config := range resource.Configs {
			if n, err := strconv.ParseInt(config.MaybeValue(), 10, 32); err == nil && config.Key == "max.message.bytes" {
				return int32(n)
			}
		}
	}
	return 1 << 20
}

func (p *Producer) send(ctx context.Context, client *kgo.Client, lines *lineReader, receipts *receipts) error {
	for {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if ctx.Err() != nil {
			return errStopped
		}
		var record *kgo.Record
		if err == nil {
			record, err = p.Format.parse(line)
		}
		if err == nil {
			err = cmp.Or(p.keys.Encode(&record.Key), p.values.Encode(&record.Value))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", lines.number, err)
		}
		record.Partition = p.target.Partition

		// A line that was read is sent even if the run is interrupted.
		sending, number := context.WithoutCancel(ctx), lines.number
		if p.Sync {
			receipts.note(number, record, client.ProduceSync(sending, record).FirstErr())
		} else {
			client.Produce(sending, record, func(_ *kgo.Record, err error) { receipts.note(number, record, err) })
		}
	}
}

// receipts counts the fate of records.
type receipts struct {
	warnings io.Writer
	stop     func()

	mu            sync.Mutex
	total, failed int
	stuck         *kgo.Record // the first that has timed out
	denial        error       // the first for want of a right
}

func (r *receipts) note(line int, record *kgo.Record, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total++
	if err == nil {
		return
	}
	if r.stuck == nil && errors.Is(err, kgo.ErrRecordTimeout) {
		r.stuck = record
	}
	if r.denial == nil && client.Denied(err) {
		r.denial = err
	}
	if record.Key == nil && errors.Is(err, kerr.InvalidRecord) { // franz-go drops the broker's own words
		err = fmt.Errorf("%w It has no key, which a compacted topic needs: see parse.key", err)
	}
	if errors.Is(err, kerr.InvalidTopicException) {
		err = fmt.Errorf("%w It is the brokers' own, or a mirror's copy that awaits odradek mirror --finish", err)
	}
	const mostNamed = 10
	if r.failed++; r.failed <= mostNamed {
		fmt.Fprintf(r.warnings, "line %d: %v\n", line, err)
	}
	// These two are about one batch. After any other the next lines would fail as well, and slowly.
	if !errors.Is(err, kerr.MessageTooLarge) && !errors.Is(err, kerr.InvalidRecord) {
		r.stop()
	}
}

func (r *receipts) timedOut() *kgo.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stuck
}

func (r *receipts) verdict() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.denial != nil {
		return fmt.Errorf("%d of %d records were not acknowledged: %w", r.failed, r.total, r.denial)
	}
	if r.failed > 0 {
		return fmt.Errorf("%d of %d records were not acknowledged", r.failed, r.total)
	}
	return nil
}
