package plan

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/disksim"
	"odradek/netsim"
	"odradek/node/client"
	"odradek/node/config"
	"odradek/sim/internal/world"
)

// A Plan describes one run.
type Plan struct {
	Scenario string
	Seed     uint64        // of the noise: latencies, schedules, damage, records
	Length   time.Duration // of the fault phase
	Network  netsim.Options
	Nodes    []Node
	Settings []config.Property // of every node

	Topics    []Topic
	Admin     Client
	Producers []Producer
	Fetchers  []Fetcher

	Faults []Fault
	Expect []Situation
}

// A Node is a broker and its host. Its id is its place in the plan, from 1.
type Node struct {
	Shards, Dirs int
	world.Hardware
}

// A Topic is created when the run starts.
type Topic struct {
	Name       string
	Partitions int
	Grow       int           // partitions that are added during the run, one at a time
	Churn      time.Duration // if set, it is deleted and created again about this often
	Settings   map[string]string
}

// A Client is what every kind of client has.
type Client struct {
	Every    time.Duration // about how often it acts
	Timeout  time.Duration
	Backoff  time.Duration
	Versions map[kmsg.Key]int16
}

// A Producer sends bursts of batches to the topics that do not churn.
type Producer struct {
	Client
	Codec    client.Codec
	Delivery time.Duration
	// The upper bounds of a burst, a batch and a value:
	Batches, Records, Bytes int
}

// A Fetcher follows the topics that do not churn. It acts by seeking, or by asking for an end.
type Fetcher struct {
	Client
	Wait                               time.Duration
	MinBytes, MaxBytes, PartitionBytes int
	Sessions                           bool
}

// FaultKind is what a [Fault] does.
type FaultKind string

// The kinds of fault.
const (
	Crash     FaultKind = "crash"      // kill -9, and a start after For
	PowerCut  FaultKind = "power-cut"  // likewise, and the page cache is lost
	Restart   FaultKind = "restart"    // SIGTERM, and a start For after the exit
	Pause     FaultKind = "pause"      // every machine freezes For a time
	Reset     FaultKind = "reset"      // Percent of the connections break
	JumpClock FaultKind = "jump-clock" // the wall clock moves By a time
)

// AnyCall is the value of [Fault.On] that every disk call matches.
const AnyCall disksim.Op = "call"

// A Fault strikes a node at a time. With On set it lies in wait from then on,
// and strikes inside a disk call, or some time after it.
type Fault struct {
	At      time.Duration
	Kind    FaultKind
	Node    int
	For, By time.Duration
	Percent int

	On    disksim.Op
	File  string // a suffix of the call's path
	Skip  int    // matching calls that pass first
	After time.Duration
}

// A Situation is something that a run can get into, and that a plan can expect.
type Situation string

// The situations that are counted.
const (
	CrashInStep      Situation = "crash-in-step"     // a process ended inside a disk call
	CrashInRecovery  Situation = "crash-in-recovery" // or before it served
	CrashInShutdown  Situation = "crash-in-shutdown" // or after SIGTERM
	TornTail         Situation = "torn-tail"         // a power cut tore a segment
	RecordsLost      Situation = "records-lost"      // a log came back shorter
	BatchRetried     Situation = "batch-retried"     // a batch was acknowledged at a later attempt
	FiveRetried      Situation = "five-retried"      // and so were five that were in flight together
	BatchAbandoned   Situation = "batch-abandoned"   // a batch's outcome stayed unknown
	BatchRefused     Situation = "batch-refused"     // a batch definitely failed
	FetcherDiverged  Situation = "fetcher-diverged"  // leader epochs told a fetcher of a loss
	OffsetOutOfRange Situation = "offset-out-of-range"
	TopicRecreated   Situation = "topic-recreated"
)

// Situations lists them all.
func Situations() []Situation {
	return []Situation{
		CrashInStep, CrashInRecovery, CrashInShutdown, TornTail, RecordsLost, BatchRetried, FiveRetried,
		BatchAbandoned, BatchRefused, FetcherDiverged, OffsetOutOfRange, TopicRecreated,
	}
}

// The defaults are what a line means when it says nothing.

func defaultPlan() *Plan {
	return &Plan{
		Scenario: "custom", Length: 20 * time.Second,
		Network: netsim.Options{Delay: time.Millisecond, BufferBytes: 64 << 10}, Admin: defaultClient(),
	}
}

func defaultNode() Node {
	return Node{Shards: 1, Dirs: 1, Hardware: world.Hardware{Sync: 5 * time.Millisecond, Jitter: 100 * time.Microsecond}}
}

func defaultTopic() Topic { return Topic{Partitions: 1, Settings: map[string]string{}} }

func defaultClient() Client {
	return Client{Every: time.Second, Timeout: 3 * time.Second, Backoff: 100 * time.Millisecond, Versions: map[kmsg.Key]int16{}}
}

func defaultProducer() Producer {
	return Producer{Client: defaultClient(), Delivery: 30 * time.Second, Batches: 8, Records: 3, Bytes: 100}
}

func defaultFetcher() Fetcher {
	return Fetcher{Client: defaultClient(), Wait: 500 * time.Millisecond, MinBytes: 1, MaxBytes: 1 << 20, PartitionBytes: 1 << 20, Sessions: true}
}

func defaultFault() Fault { return Fault{Percent: 100} }
