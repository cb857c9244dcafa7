package plan

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/netsim"
	"odradek/node/client"
	"odradek/node/config"
	"odradek/sim/internal/world"
	"odradek/sim/internal/zookeeper"
)

// A Plan describes one run.
type Plan struct {
	Scenario string
	Seed     uint64        // of the noise: latencies, schedules, damage, records
	Length   time.Duration // of the fault phase
	Network  netsim.Options
	Nodes    []Node
	Quorum   string            // the setting by which nodes find the voters
	Settings []config.Property // of every node

	ZooKeeper ZooKeeper
	Security  Security

	Topics    []Topic
	Admin     Client
	Janitor   *Client // or nil
	Producers []Producer
	Fetchers  []Fetcher
	Members   []Member
	Writers   []Writer
	Authors   []Author
	Streamers []Streamer
	Tenants   []Tenant
	Hogs      []Hog
	Mirrors   []Mirror // that copy the other cluster into this one
	// Copies are the topics that those make. Only the plans of [Plan.Clusters] have them.
	Copies []Copy

	// Far, if set, is a second cluster. It has only nodes, settings, topics and clients.
	Far   *Plan
	IsFar bool
	Link  Link

	Steps  []Step
	Expect []Situation
}

// The ways to name the voters, after controller.quorum.
const (
	byVoters    = "voters"
	byBootstrap = "bootstrap.servers"
)

// Roles is a value of process.roles.
type Roles string

// What a node can be.
const (
	Combined       Roles = "broker,controller"
	BrokerOnly     Roles = "broker"
	ControllerOnly Roles = "controller"
)

// A Node is a process and its host. Its id is its place in the plan, from 1.
type Node struct {
	Roles        Roles
	Rack         string
	Shards, Dirs int
	world.Hardware
}

// A Topic is created when the run starts.
type Topic struct {
	Name       string
	Partitions int
	Factor     int           // of replication; 0 is the brokers' default
	Replicas   []int32       // of every partition, in place of Factor
	Grow       int           // partitions that are added during the run, one at a time
	Churn      time.Duration // if set, it is deleted and created again about this often
	From       time.Duration // it is created no earlier, as when its placement is to see every broker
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
	Acks     client.Acks
	Delivery time.Duration
	// As in [client.Options]:
	NoIdempotence     bool
	Retries, InFlight int
	// The upper bounds of a burst, a batch and a value:
	Batches, Records, Bytes int
}

// A Fetcher follows the topics that do not churn. It acts by seeking, or by asking for an end.
type Fetcher struct {
	Client
	Wait                               time.Duration
	MinBytes, MaxBytes, PartitionBytes int
	Sessions                           bool
	Rack                               string
	Committed                          bool // it reads with read_committed
}

// The defaults are what a line means when it says nothing.

func defaultPlan() *Plan {
	return &Plan{
		Scenario: "custom", Length: 20 * time.Second, Quorum: byVoters,
		Network: netsim.Options{Delay: time.Millisecond, BufferBytes: 64 << 10}, Admin: defaultClient(),
	}
}

func defaultNode() Node {
	return Node{Roles: Combined, Shards: 1, Dirs: 1, Hardware: world.Hardware{Sync: 5 * time.Millisecond, Jitter: 100 * time.Microsecond}}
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

func defaultStep(kind Kind) Step {
	return Step{Kind: kind, Percent: 100, Way: BothWays, Port: AnyPort, Fate: zookeeper.Landed}
}
