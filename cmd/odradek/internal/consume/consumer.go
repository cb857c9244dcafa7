package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/properties"
	"odradek/cmd/odradek/internal/registry"
)

// An Offset is where reading starts.
type Offset int64

// The offsets that are not numbers.
const (
	Latest   Offset = -1
	Earliest Offset = -2
)

// ParseOffset reads earliest, latest or a number.
func ParseOffset(text string) (Offset, error) {
	switch strings.ToLower(text) {
	case "earliest":
		return Earliest, nil
	case "latest":
		return Latest, nil
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, fmt.Errorf("%q is not earliest, latest or an offset", text)
	}
	return Offset(n), nil
}

// Unlimited is a MaxRecords that is never reached.
const Unlimited = -1

// A Consumer is a run of the command, set up.
type Consumer struct {
	Include         *regexp.Regexp // the topics to read in place of one, or nil
	From            Offset
	MaxRecords      int
	Patience        time.Duration // how long a wait for a record ends the run; 0 is for ever
	SkipUnprintable bool          // warn of a record that cannot be printed, and go on
	Format          Format

	cluster client.Config
	target  client.Target
	group   *membership // or nil
	options []kgo.Opt
}

// New reads the properties of Kafka's consumer.
func New(p *properties.Set, topic string, partition int32) *Consumer {
	c := &Consumer{
		From:       Latest,
		MaxRecords: Unlimited,
		cluster:    client.Configure(p, "console-consumer"),
		target: client.Target{
			Topic: topic, Partition: partition,
			Create: p.Bool("allow.auto.create.topics", true), Wait: client.DefaultTopicWait,
		},
		options: FetchOptions(p),
	}
	if p.Choice("auto.offset.reset", "latest", "earliest") == "earliest" {
		c.From = Earliest
	}
	if c.group = newMembership(p); c.group != nil {
		if c.options = append(c.options, c.group.options...); partition != client.AnyPartition {
			p.Refuse("group.id", "a group assigns the partitions, so it does not go with --partition")
		}
	}
	return c
}

// FetchOptions reads the properties that say how a consumer fetches.
func FetchOptions(p *properties.Set) []kgo.Opt {
	isolation := kgo.ReadUncommitted()
	if ReadsCommitted(p) {
		isolation = kgo.ReadCommitted()
	}
	return []kgo.Opt{
		kgo.FetchMinBytes(p.Int("fetch.min.bytes", 1, 0)),
		kgo.FetchMaxBytes(p.Int("fetch.max.bytes", 50<<20, 1)),
		kgo.FetchMaxPartitionBytes(p.Int("max.partition.fetch.bytes", 1<<20, 1)),
		kgo.FetchMaxWait(p.Millis("fetch.max.wait.ms", 500*time.Millisecond, 10*time.Millisecond)),
		// A first batch comes whole, whatever the limits above.
		kgo.BrokerMaxReadBytes(1 << 30),
		kgo.FetchIsolationLevel(isolation),
	}
}

// ReadsCommitted reads isolation.level.
func ReadsCommitted(p *properties.Set) bool {
	return p.Choice("isolation.level", "read_uncommitted", "read_committed") == "read_committed"
}

// Run prints records until a limit is reached or ctx ends, and then their count on warnings.
func (c *Consumer) Run(ctx context.Context, out, warnings io.Writer) error {
	if c.Include == nil {
		if err := c.checkTarget(ctx); err != nil {
			return err
		}
	}
	admitted, shutOut := context.WithCancelCause(ctx)
	defer shutOut(nil)
	consumer, err := c.cluster.Connect(ctx, append(append(c.options, c.cluster.OnLoginRefused(shutOut)), c.assignment()...)...)
	if err != nil {
		return err
	}
	defer consumer.Close()
	defer c.group.finish(ctx, consumer, c.cluster.RequestTimeout, warnings)

	count := 0
	defer func() { fmt.Fprintf(warnings, "Processed a total of %d messages\n", count) }()
	for count != c.MaxRecords {
		records, err := c.poll(admitted, consumer, warnings)
		if len(records) == 0 && ctx.Err() == nil {
			return cmp.Or(context.Cause(admitted), err)
		} else if len(records) == 0 {
			return err
		}
		if c.MaxRecords != Unlimited {
			records = records[:min(len(records), c.MaxRecords-count)]
		}
		printed, err := c.print(records, out, warnings)
		c.group.printed(consumer, records[:printed])
		if count += printed; err != nil {
			return err
		}
	}
	return nil
}

// checkTarget refuses an offset that is not in the log, where a client would silently start elsewhere.
func (c *Consumer) checkTarget(ctx context.Context) error {
	connection, err := c.cluster.Connect(ctx)
	if err != nil {
		return err
	}
	defer connection.Close()
	if err := c.target.Await(ctx, connection); err != nil || c.From < 0 {
		return err
	}
	topic, partition, admin := c.target.Topic, c.target.Partition, kadm.NewClient(connection)
	starts, startErr := admin.ListStartOffsets(ctx, topic)
	ends, endErr := admin.ListEndOffsets(ctx, topic)
	start, end := starts[topic][partition], ends[topic][partition]
	if err := cmp.Or(startErr, endErr, start.Err, end.Err); err != nil {
		return fmt.Errorf("cannot list the offsets of %s-%d: %w", topic, partition, err)
	}
	if int64(c.From) < start.Offset || int64(c.From) > end.Offset {
		return fmt.Errorf("offset %d is out of range: %s-%d starts at %d and ends at %d", c.From, topic, partition, start.Offset, end.Offset)
	}
	return nil
}

func (c *Consumer) assignment() []kgo.Opt {
	from := kgo.NewOffset().At(int64(c.From))
	switch {
	case c.Include != nil:
		return []kgo.Opt{kgo.ConsumeRegex(), kgo.ConsumeTopics(c.Include.String()), kgo.ConsumeStartOffset(from)}
	case c.target.Partition == client.AnyPartition:
		return []kgo.Opt{kgo.ConsumeTopics(c.target.Topic), kgo.ConsumeStartOffset(from)}
	}
	return []kgo.Opt{kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{c.target.Topic: {c.target.Partition: from}})}
}

// poll returns no records only when the run is over.
func (c *Consumer) poll(ctx context.Context, consumer *kgo.Client, warnings io.Writer) ([]*kgo.Record, error) {
	if c.Patience > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, c.Patience)
		defer cancel()
	}
	for ctx.Err() == nil {
		fetches := consumer.PollFetches(ctx)
		for _, failure := range fetches.Errors() {
			if loss, ok := errors.AsType[*kgo.ErrDataLoss](failure.Err); ok {
				fmt.Fprintf(warnings, "warning: %v\n", loss)
			} else if session, ok := errors.AsType[*kgo.ErrGroupSession](failure.Err); ok && rejoins(session.Err) {
				if !errors.Is(session.Err, kerr.RebalanceInProgress) { // which any member's coming or going causes
					fmt.Fprintf(warnings, "warning: joining the group again: %v\n", session.Err)
				}
			} else if ctx.Err() == nil && failure.Topic == "" {
				return nil, failure.Err
			} else if ctx.Err() == nil {
				return nil, fmt.Errorf("%s-%d: %w", failure.Topic, failure.Partition, failure.Err)
			}
		}
		if records := fetches.Records(); len(records) > 0 {
			return records, nil
		}
	}
	return nil, nil
}

// print writes records in one call, and returns how many it got through.
func (c *Consumer) print(records []*kgo.Record, out, warnings io.Writer) (count int, err error) {
	var text []byte
	for _, record := range records {
		// A record is not at fault for a registry that is away.
		if text, err = c.Format.appendRecord(text, record); err != nil && (!c.SkipUnprintable || errors.Is(err, registry.ErrUnavailable)) {
			break
		} else if err != nil {
			fmt.Fprintf(warnings, "warning: skipping %v\n", err)
		}
		count, err = count+1, nil
	}
	if _, writeErr := out.Write(text); writeErr != nil {
		return 0, writeErr
	}
	return count, err
}
