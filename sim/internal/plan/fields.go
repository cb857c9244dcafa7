package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/disksim"
	"odradek/netsim"
	"odradek/node/client"
	"odradek/sim/internal/zookeeper"
)

const (
	day      = 24 * time.Hour
	maxBytes = 1 << 30
	maxNodes = 30
	// maxProcesses bounds each kind of client that a step can name.
	maxProcesses = 7
)

// A field ties a word of the text to a part of the plan, for reading and writing alike.
type field struct {
	name string
	get  func() string
	set  func(string) error
}

func bounded[T cmp.Ordered](name string, target *T, parse func(string) (T, error), what string, least, most T) field {
	return field{name, func() string { return fmt.Sprint(*target) }, func(text string) error {
		value, err := parse(text)
		if err != nil || value < least || value > most {
			return fmt.Errorf("%s: %q is not %s from %v to %v", name, text, what, least, most)
		}
		*target = value
		return nil
	}}
}

func number(name string, target *int, least, most int) field {
	return bounded(name, target, strconv.Atoi, "a number", least, most)
}

func duration(name string, target *time.Duration, least, most time.Duration) field {
	return bounded(name, target, time.ParseDuration, "a duration", least, most)
}

func choice[T comparable](name string, target *T, options ...T) field {
	return field{name, func() string { return fmt.Sprint(*target) }, func(text string) error {
		i := slices.IndexFunc(options, func(option T) bool { return fmt.Sprint(option) == text })
		if i < 0 {
			return fmt.Errorf("%s: %q is not one of %v", name, text, options)
		}
		*target = options[i]
		return nil
	}}
}

func word(name string, target *string) field {
	return field{name, func() string { return *target }, func(text string) error {
		*target = text
		return nil
	}}
}

func networkFields(n *netsim.Options) []field {
	return []field{
		duration("delay", &n.Delay, time.Microsecond, time.Minute), number("buffer", &n.BufferBytes, 1, maxBytes),
		number("split", &n.SplitPercent, 0, 99), number("read", &n.ReadBytes, 0, maxBytes),
		number("rate", &n.BytesPerSecond, 0, maxBytes),
	}
}

func (n *Node) fields() []field {
	return []field{
		choice("roles", &n.Roles, Combined, BrokerOnly, ControllerOnly), word("rack", &n.Rack),
		number("shards", &n.Shards, 1, 64), number("dirs", &n.Dirs, 1, 64),
		duration("sync", &n.Sync, 0, time.Minute), duration("jitter", &n.Jitter, 0, time.Minute),
		number("drift", &n.DriftPPM, -500_000, 500_000),
	}
}

func (t *Topic) fields() []field {
	return []field{
		number("partitions", &t.Partitions, 1, 1000), number("factor", &t.Factor, 0, maxNodes), ids("replicas", &t.Replicas),
		number("grow", &t.Grow, 0, 1000), duration("churn", &t.Churn, 0, day), duration("from", &t.From, 0, time.Minute),
	}
}

// pace is the fields of a client that speaks only the newest versions.
func (c *Client) pace() []field {
	return []field{
		duration("every", &c.Every, time.Millisecond, day), duration("timeout", &c.Timeout, time.Millisecond, time.Hour),
		duration("backoff", &c.Backoff, time.Millisecond, time.Hour),
	}
}

func (c *Client) fields() []field {
	fields := c.pace()
	for _, api := range apis() {
		version := int(api.newest())
		if capped, ok := c.Versions[api.key]; ok {
			version = int(capped)
		}
		f := number(api.key.Name(), &version, int(api.oldest), int(api.newest()))
		fields = append(fields, field{f.name, f.get, func(text string) error {
			err := f.set(text)
			c.Versions[api.key] = int16(version)
			return err
		}})
	}
	return fields
}

func (p *Producer) fields() []field {
	return append(p.Client.fields(),
		choice("acks", &p.Acks, client.AcksAll, client.AcksLeader, client.AcksNone),
		choice("codec", &p.Codec, codecs()...), duration("delivery", &p.Delivery, time.Millisecond, 25*day),
		choice("plain", &p.NoIdempotence, false, true), number("retries", &p.Retries, 0, math.MaxInt32), number("in-flight", &p.InFlight, 0, math.MaxInt32),
		number("batches", &p.Batches, 1, 1000), number("records", &p.Records, 1, 10_000), number("bytes", &p.Bytes, 1, 1<<20))
}

func (f *Fetcher) fields() []field {
	return append(f.Client.fields(),
		duration("wait", &f.Wait, time.Millisecond, 30*time.Second), number("min-bytes", &f.MinBytes, 1, maxBytes),
		number("max-bytes", &f.MaxBytes, 1, maxBytes), number("partition-bytes", &f.PartitionBytes, 1, maxBytes),
		choice("sessions", &f.Sessions, true, false), word("rack", &f.Rack), choice("committed", &f.Committed, false, true))
}

// ids is a list of nodes, such as 1,2,3.
func ids(name string, target *[]int32) field {
	return field{name, func() string { return idsText(*target) }, func(text string) error {
		*target = nil
		for part := range strings.SplitSeq(text, ",") {
			var id int
			if err := number(name, &id, 1, maxNodes).set(part); err != nil {
				return err
			}
			*target = append(*target, int32(id))
		}
		return nil
	}}
}

func idsText(list []int32) string {
	parts := make([]string, len(list))
	for i, id := range list {
		parts[i] = strconv.Itoa(int(id))
	}
	return strings.Join(parts, ",")
}

func (s *Step) fields() []field {
	lasts := duration("for", &s.For, 0, day)
	link := []field{choice("way", &s.Way, BothWays, Out, In), choice("port", &s.Port, AnyPort, BrokerPort, ControllerPort, ZooKeeperPort), lasts}
	peer, resets := field{"from", s.Peer.String, s.Peer.parse}, number("resets", &s.Resets, 0, 100)
	var own []field
	switch s.Kind {
	case Crash, PowerCut, Restart, LoseLogs, Pause, Wipe, FailSync, FailWrite, DiskFull, FillDisk, FlipBit:
		own = []field{lasts}
	case Reset, DeleteRecords:
		own = []field{number("percent", &s.Percent, 1, 100)}
	case JumpClock:
		own = []field{duration("by", &s.By, -365*day, 365*day)}
	case Isolate, BlackHole:
		own = slices.Concat(link, []field{resets})
	case Partition:
		own = slices.Concat([]field{peer}, link, []field{resets})
	case Slow:
		own = append([]field{peer, duration("by", &s.By, 0, time.Minute), number("rate", &s.Rate, 0, maxBytes)}, link...)
	case Reassign:
		own = []field{ids("to", &s.Replicas)}
	case SetMinISR:
		own = []field{number("to", &s.MinISR, 1, maxNodes)}
	case DropWrite:
		own = []field{choice("fate", &s.Fate, zookeeper.Landed, zookeeper.Lost, zookeeper.Late), duration("by", &s.By, 0, time.Minute), word("znode", &s.Znode)}
	case Expire, Evict, Depose, Cancel, Elect, ElectUnclean, Start, Heal, Wait, End:
	}
	return append(own,
		choice("when", &s.When, append(Situations(), Whole)...), choice("on", &s.On, append(diskCalls(), AnyCall)...),
		word("file", &s.File), number("skip", &s.Skip, 0, 1<<20), duration("after", &s.After, 0, day))
}

func codecs() []client.Codec {
	return []client.Codec{client.Uncompressed, client.Gzip, client.Snappy, client.LZ4, client.Zstd}
}

func diskCalls() []disksim.Op {
	return []disksim.Op{
		disksim.OpOpen, disksim.OpCreate, disksim.OpMkdir, disksim.OpList, disksim.OpRename, disksim.OpRemove, disksim.OpDiscard,
		disksim.OpLock, disksim.OpSync, disksim.OpSyncNow, disksim.OpRead, disksim.OpWrite, disksim.OpTruncate, disksim.OpPin,
	}
}

// An api is one that the workloads call, with the oldest version that a node serves.
type api struct {
	key    kmsg.Key
	oldest int16
}

func (a api) newest() int16 { return a.key.Request().MaxVersion() }

func apis() []api {
	return append([]api{
		{kmsg.ApiVersions, 0}, {kmsg.Metadata, 0}, {kmsg.CreateTopics, 0}, {kmsg.CreatePartitions, 0},
		{kmsg.InitProducerID, 0}, {kmsg.Produce, 3}, {kmsg.Fetch, 4}, {kmsg.ListOffsets, 1}, {kmsg.OffsetForLeaderEpoch, 2},
	}, append(groupAPIs(), transactionAPIs()...)...)
}
