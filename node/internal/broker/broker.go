package broker

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/auth"
	"odradek/node/internal/cleaner"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/space"
	"odradek/node/internal/steward"
	"odradek/node/internal/vitals"
	"odradek/node/internal/warden"
)

// A Broker is the addresses of a node's machines. It is immutable.
type Broker struct {
	id          kafka.BrokerID
	incarnation kafka.UUID
	settings    *config.Server
	ownUsers    auth.Users
	pass        peer.Pass // to other brokers

	control env.Address
	voter   env.Address // nil unless the node can be the controller
	warden  env.Address
	steward env.Address
	monitor env.Address
	cleaner env.Address
	shards  []env.Address
}

// New returns a broker without shards for the calling control machine. Its
// connections serve other nodes' calls to the controller, and [Knock] for the rest.
func New(e *env.Env, settings *config.Server, incarnation kafka.UUID, voter, monitor env.Address, pass peer.Pass) *Broker {
	return &Broker{
		id: kafka.BrokerID(settings.NodeID), incarnation: incarnation, settings: settings, ownUsers: auth.OwnUsers(&settings.Security, e.Random), pass: pass,
		control: e.Mail.Self(), voter: voter, monitor: monitor, warden: e.Process.Spawn("warden", warden.New), steward: e.Process.Spawn("steward", steward.New(settings)),
	}
}

// Start returns the broker of a life that the image shows. It spawns the cleaner and the
// shards. Each recovers its share of the partitions that were found, holds them to the ends
// that the last life left, and mails back [Loaded].
func (b Broker) Start(e *env.Env, image *metadata.Image, found []datadir.Found, ends []datadir.LogEnd) *Broker {
	leftAt := make(map[partitionKey]kafka.Offset, len(ends))
	for _, e := range ends {
		leftAt[partitionKey{e.Topic, e.Index}] = e.End
	}
	shares := make([][]datadir.Found, b.settings.IOThreads)
	for _, f := range found {
		index := shardIndex(f.Topic, f.Partition, len(shares))
		shares[index] = append(shares[index], f)
	}
	b.cleaner = e.Process.Spawn("cleaner", func(e *env.Env) env.Machine { return cleaner.NewMachine(e, b.settings) })
	for index, share := range shares {
		b.shards = append(b.shards, e.Process.Spawn("shard-"+strconv.Itoa(index), func(e *env.Env) env.Machine {
			return newShard(space.Cushion(e, b.settings), &b, index, image, share, leftAt)
		}))
	}
	e.Mail.Send(b.monitor, vitals.Shards(b.shards))
	return &b
}

// Tell mails every shard a new image, [Shutdown] or news of a disk.
func (b *Broker) Tell(mail env.Mail, m env.Message) {
	for _, shard := range b.shards {
		mail.Send(shard, m)
	}
}

// Serve returns what a listener does with a connection.
func (b *Broker) Serve(listener config.Listener) func(*env.Env, env.Conn) env.Machine {
	apis := apisOf(listener, b.settings)
	return func(e *env.Env, conn env.Conn) env.Machine { return newConnection(e, b, listener, apis, conn) }
}

// Gate returns what another listener needs to let in the same clients: the warden, the users
// of the settings, and a test of whether an image has the cluster's own.
func (b *Broker) Gate() (env.Address, auth.Users, func(*metadata.Image) bool) {
	return b.warden, b.ownUsers, b.loaded
}

// shardIndex goes by name and not by topic id, so that a topic's deletion and
// its creation under the same name meet on one shard, in order.
func shardIndex(topic string, partition int32, shards int) int {
	hash := uint32(2166136261) // FNV-1a
	for i := range len(topic) {
		hash = (hash ^ uint32(topic[i])) * 16777619
	}
	return int((uint64(hash) + uint64(partition)) % uint64(shards))
}

// The mail between the control machine and the broker's machines.
type (
	// Loaded says that a shard has recovered what it found at start.
	Loaded struct{}
	// Knock comes from a machine that was started before the broker had shards.
	// The answer, once the node serves, is the *Broker.
	Knock struct{ From env.Address }
	// Shutdown asks a shard to sync and close its partitions.
	Shutdown struct{}
	// Closed answers Shutdown.
	Closed struct {
		Ends []datadir.LogEnd
		Err  error
		// Unsound says that a directory has failed, so that the shutdown is not clean.
		Unsound bool
	}

	// A Proposal is a request for the controller. It comes back with its
	// Response once what was decided is committed, and in the posted image, or
	// else with Err.
	Proposal struct {
		From    env.Address
		Request kmsg.Request
		// Once says that no copy of it may take effect after the first.
		Once     bool
		Response kmsg.Response
		Err      *kafka.Error
	}
)

// Subject implements env.Message.
func (Loaded) Subject() string { return "loaded" }

// Subject implements env.Message.
func (Knock) Subject() string { return "knock" }

// Subject implements env.Message.
func (*Broker) Subject() string { return "broker" }

// Subject implements env.Message.
func (Shutdown) Subject() string { return "shutdown" }

// Subject implements env.Message.
func (Closed) Subject() string { return "closed" }

// Subject implements env.Message.
func (*Proposal) Subject() string { return "proposal" }

// resume is what a machine mails itself to go on after a bounded slice of work.
type resume struct{}

func (resume) Subject() string { return "resume" }
