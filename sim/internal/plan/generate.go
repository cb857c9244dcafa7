package plan

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/disksim"
	"odradek/netsim"
	"odradek/node/client"
	"odradek/node/config"
	"odradek/sim/internal/world"
	"odradek/sim/internal/zookeeper"
)

const (
	us  = time.Microsecond
	ms  = time.Millisecond
	sec = time.Second
)

const checkpointInterval = "log.flush.offset.checkpoint.interval.ms"

// zstdProduce is the first Produce that may carry zstd (KIP-110).
const zstdProduce = 7

// listOffsetsWithIsolation is the first that can ask for the last stable offset.
const listOffsetsWithIsolation = 2

// A generator draws a plan. It picks from short lists of ordinary and extreme
// values, because bugs live at the ends of a range, not spread across it.
type generator struct {
	*rand.Rand
	*Plan
	session   time.Duration // that ZooKeeper grants
	cleans    bool          // whatever it draws
	grouped   bool          // every run has consumer groups
	transacts bool          // or transactions
	secured   bool          // or logins, ACLs and quotas
	registers bool          // or authors
	exact     bool          // a fault is aimed at a time that no setting moves
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// between draws whole milliseconds, which read well.
func (g *generator) between(least, most time.Duration) time.Duration {
	return least + time.Duration(g.Int64N(int64((most-least)/ms)+1))*ms
}

func newGenerator(scenario string, seed uint64) *generator {
	g := &generator{Rand: world.Random(seed, "plan"), Plan: defaultPlan()}
	g.Scenario, g.Seed = scenario, seed
	return g
}

func (g *generator) network(delays ...time.Duration) {
	g.Network = netsim.Options{Delay: pick(g, delays...), SplitPercent: pick(g, 0, 0, 20, 60), ReadBytes: pick(g, 0, 0, 0, 0, 1, 7, 100)}
	g.Network.BufferBytes = pick(g, 100, 1000, 64<<10)
	g.bufferFor(g.Network.Delay)
}

// bufferFor gives a connection 200 bytes for each millisecond of a delay, which lets any answer arrive within a client's timeout.
func (g *generator) bufferFor(delay time.Duration) {
	g.Network.BufferBytes = max(g.Network.BufferBytes, 200*int(delay/ms))
}

func (g *generator) node(syncs ...time.Duration) Node {
	return Node{Roles: Combined, Shards: 1 + g.IntN(4), Dirs: 1 + g.IntN(3), Hardware: world.Hardware{
		Sync: pick(g, syncs...), Jitter: pick(g, 10*us, 300*us, 3*ms), DriftPPM: pick(g, 0, 100, -50_000, 50_000),
	}}
}

// loneNode draws everything but the faults, for one node.
func (g *generator) loneNode() {
	g.Length = pick(g, 10*sec, 20*sec, 30*sec)
	g.network(100*us, ms, 5*ms, 20*ms)
	g.Nodes = []Node{g.node(ms, 10*ms, 100*ms)}
	g.workload()
}

func (g *generator) workload() {
	g.set(checkpointInterval, "", "50", "500", "4000")
	g.set("connections.max.idle.ms", "", "", "", "2000")
	g.set("fetch.max.bytes", "", "", "", "1024")
	g.set("metadata.log.max.record.bytes.between.snapshots", "", "", "1", "1000")

	for _, name := range []string{"orders", "payments"}[:1+g.IntN(2)] {
		t := g.topic(name)
		t.Grow = pick(g, 0, 0, 1, 2)
		g.Topics = append(g.Topics, t)
	}
	if g.oneIn(2) {
		g.addChurn()
	}
	g.Admin = g.client(pick(g, sec, 3*sec), kmsg.CreateTopics, kmsg.CreatePartitions)
	for range 1 + g.IntN(3) {
		g.Producers = append(g.Producers, g.producer())
	}
	for range 1 + g.IntN(2) {
		g.Fetchers = append(g.Fetchers, g.fetcher())
	}
}

// set draws a broker setting. The empty value leaves it at its default.
func (g *generator) set(key string, values ...string) {
	if value := pick(g, values...); value != "" {
		g.Settings = append(g.Settings, config.Property{Key: key, Value: value})
	}
}

func (g *generator) topic(name string) Topic {
	t := Topic{Name: name, Partitions: 1 + g.IntN(3), Settings: map[string]string{}}
	set := func(key string, values ...string) {
		if value := pick(g, values...); value != "" {
			t.Settings[key] = value
		}
	}
	set("flush.messages", "1", "1", "1", "", "", "10")
	set("flush.ms", "", "", "", "300")
	set("internal.segment.bytes", "", "600", "2000", "10000")
	set("segment.ms", "", "", "", "1500")
	set("segment.index.bytes", "", "", "24", "100")
	set("index.interval.bytes", "", "0", "300")
	set("max.message.bytes", "", "", "", "400")
	set("message.timestamp.type", "", "", "", "LogAppendTime")
	if g.oneIn(3) {
		t.Settings["compression.type"] = string(config.CompressionNone)
		if codec := pick(g, codecs()...); codec != client.Uncompressed {
			t.Settings["compression.type"] = codec.String()
		}
	}
	return t
}

func (g *generator) addChurn() {
	t := g.topic("scratch")
	t.Churn = pick(g, 500*ms, 2*sec)
	g.Topics = append(g.Topics, t)
}

// client draws versions for the APIs that every client calls and for those given.
func (g *generator) client(every time.Duration, keys ...kmsg.Key) Client {
	c := Client{Every: every, Timeout: pick(g, sec, 3*sec), Backoff: pick(g, 20*ms, 100*ms), Versions: map[kmsg.Key]int16{}}
	old := !g.oneIn(3)
	for _, api := range apis() {
		if old && (api.key == kmsg.ApiVersions || api.key == kmsg.Metadata || slices.Contains(keys, api.key)) && !g.oneIn(3) {
			c.Versions[api.key] = api.oldest + int16(g.IntN(int(api.newest()-api.oldest)))
		}
	}
	return c
}

func (g *generator) producer() Producer {
	p := Producer{
		Client: g.client(pick(g, 300*ms, 700*ms), kmsg.InitProducerID, kmsg.Produce), Delivery: pick(g, 2*sec, 30*sec, 30*sec),
		Batches: pick(g, 1, 4, 8), Records: pick(g, 1, 3, 6), Bytes: pick(g, 10, 60, 200),
	}
	if g.oneIn(2) {
		p.Codec = pick(g, codecs()...)
	}
	if capped, ok := p.Versions[kmsg.Produce]; ok && p.Codec == client.Zstd {
		p.Versions[kmsg.Produce] = max(capped, zstdProduce)
	}
	return p
}

func (g *generator) fetcher() Fetcher {
	f := Fetcher{
		Client: g.client(pick(g, 500*ms, 2*sec), kmsg.Fetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch), Wait: pick(g, 100*ms, 500*ms, 5*sec),
		MinBytes: 1, MaxBytes: pick(g, 1, 1000, 1<<20, 1<<20), PartitionBytes: pick(g, 1, 500, 1<<20, 1<<20), Sessions: !g.oneIn(4),
	}
	if f.Wait == 100*ms {
		f.MinBytes = pick(g, 1, 400)
	}
	return f
}

// fault draws the details of a fault that strikes between two steps.
func (g *generator) fault(kind Kind, at time.Duration) Step {
	f := defaultStep(kind)
	f.At, f.Target = at, Nodes(1+g.Int32N(int32(len(g.Nodes))))
	switch kind {
	case Crash, PowerCut, Restart, LoseLogs, Wipe, FailSync, FailWrite, DiskFull:
		f.For = g.between(ms, pick(g, 50*ms, 500*ms, 3*sec))
	case FillDisk:
		f.For = g.between(500*ms, 4*sec)
	case FlipBit:
		f.For, f.File = g.between(500*ms, 3*sec), pick(g, ".log", ".log", g.metadataFile())
	case Pause:
		f.For = g.between(10*ms, pick(g, 500*ms, 5*sec))
	case DropWrite:
		if f.Fate = pick(g, zookeeper.Landed, zookeeper.Lost, zookeeper.Late); f.Fate == zookeeper.Late {
			f.By = g.between(ms, pick(g, 40*ms, 200*ms, sec))
		}
	case Reset:
		f.Percent = pick(g, 30, 100)
	case JumpClock:
		f.By = g.between(-5*time.Minute, 5*time.Minute).Truncate(sec)
	case Isolate, BlackHole, Partition:
		f.For, f.Way, f.Resets = g.between(100*ms, 3*sec), pick(g, BothWays, BothWays, Out, In), pick(g, 0, 0, 50, 100)
		if kind == Partition {
			f.Peer = pick(g, Target{Who: Controller}, Target{Who: Clients}, Nodes(1+g.Int32N(int32(len(g.Nodes)))))
		}
	case Slow:
		f.For, f.Way, f.Port = g.between(300*ms, 3*sec), pick(g, BothWays, Out, In), pick(g, AnyPort, BrokerPort, ControllerPort)
		if f.By = g.between(20*ms, pick(g, 100*ms, 700*ms)); g.oneIn(4) {
			f.By, f.Rate = 0, pick(g, 2000, 10_000)
		}
	default:
	}
	return f
}

// metadataFile is the metadata log, or any log in a cluster that has none.
func (g *generator) metadataFile() string {
	if g.OnZooKeeper() {
		return ".log"
	}
	return MetadataLog
}

// aimed makes a fault wait for a disk call, when there is work under way to spoil.
func (g *generator) aimed(f Step) Step {
	f.On = pick(g, AnyCall, disksim.OpWrite, disksim.OpSync, disksim.OpCreate, disksim.OpRename, disksim.OpMkdir, disksim.OpPin)
	switch f.Skip = g.IntN(4); f.On {
	case AnyCall:
		f.Skip = g.IntN(30)
	case disksim.OpWrite, disksim.OpSync, disksim.OpCreate:
		f.File = pick(g, "", ".log")
	default:
	}
	// About when the answer to that work has left, and before anything else makes it safe.
	if g.oneIn(2) {
		f.After = g.between(ms, g.Nodes[0].Sync+2*g.Network.Delay+5*ms)
	}
	return f
}

// sequel draws a crash or a power cut for the shutdown or the recovery that a fault causes.
func (g *generator) sequel(first Step, kind Kind) Step {
	f := g.fault(kind, first.At)
	f.Target = first.Target
	switch g.IntN(4) {
	case 0:
		f.On, f.Skip = disksim.OpSyncNow, g.IntN(8)
	case 1:
		f.On, f.File = disksim.OpSyncNow, ".log" // between a repair and its sync
	default:
		f.On, f.Skip = AnyCall, g.IntN(pick(g, 10, 100))
	}
	return f
}

// finish puts the steps in the order of time, each with those that follow it.
func (g *generator) finish() *Plan {
	var chains [][]Step
	for _, s := range g.Steps {
		if !s.Then {
			chains = append(chains, nil)
		}
		chains[len(chains)-1] = append(chains[len(chains)-1], s)
	}
	slices.SortStableFunc(chains, func(a, b []Step) int { return cmp.Compare(a[0].At, b[0].At) })
	g.Steps = slices.Concat(chains...)
	return g.Plan
}
