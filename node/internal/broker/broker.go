package broker

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/datadir"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A Broker is the addresses of a node's machines. It is immutable.
type Broker struct {
	id       kafka.BrokerID
	settings *config.Server
	control  env.Address
	shards   []env.Address
}

// Start spawns the shards for the calling control machine. Each recovers its
// share of the partitions that were found, and then mails back [Loaded].
func Start(e *env.Env, settings *config.Server, image *metadata.Image, found []datadir.Found) *Broker {
	b := &Broker{id: kafka.BrokerID(settings.NodeID), settings: settings, control: e.Mail.Self()}
	shares := make([][]datadir.Found, settings.IOThreads)
	for _, f := range found {
		index := shardIndex(f.Topic, f.Partition, len(shares))
		shares[index] = append(shares[index], f)
	}
	for index, share := range shares {
		b.shards = append(b.shards, e.Process.Spawn("shard-"+strconv.Itoa(index), func(e *env.Env) env.Machine {
			return newShard(e, settings, b.control, index, image, share)
		}))
	}
	return b
}

// Tell mails every shard a new image or [Shutdown].
func (b *Broker) Tell(mail env.Mail, m env.Message) {
	for _, shard := range b.shards {
		mail.Send(shard, m)
	}
}

// Serve returns what a listener does with a connection.
func (b *Broker) Serve(listener config.Listener) func(*env.Env, env.Conn) env.Machine {
	apis := apisOf(listener)
	return func(e *env.Env, conn env.Conn) env.Machine { return newConnection(e, b, listener.Name, apis, conn) }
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
	// Offline says that a partition cannot be served in this life of the node.
	Offline struct {
		Topic     kafka.UUID
		Partition int32
	}
	// Shutdown asks a shard to sync and close its partitions.
	Shutdown struct{}
	// Closed answers Shutdown.
	Closed struct{ Err error }

	// A Proposal is a request for the controller. It comes back with its
	// Response once what was decided is committed, and in the posted image.
	Proposal struct {
		From     env.Address
		Request  kmsg.Request
		Response kmsg.Response
	}
)

// Subject implements env.Message.
func (Loaded) Subject() string { return "loaded" }

// Subject implements env.Message.
func (Offline) Subject() string { return "offline" }

// Subject implements env.Message.
func (Shutdown) Subject() string { return "shutdown" }

// Subject implements env.Message.
func (Closed) Subject() string { return "closed" }

// Subject implements env.Message.
func (*Proposal) Subject() string { return "proposal" }

// resume is what a machine mails itself to go on after a bounded slice of work.
type resume struct{}

func (resume) Subject() string { return "resume" }
