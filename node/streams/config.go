package streams

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/multierr"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/streams/internal/state"
)

// A Guarantee says what a failure may do to the output. State is exact under both.
type Guarantee uint8

// The guarantees.
const (
	// AtLeastOnce writes output at once. After a failure some of it may come again,
	// also into a repartition topic, and is then counted again behind that.
	AtLeastOnce Guarantee = iota
	// ExactlyOnce commits output with the input offsets. Consumers must use read_committed.
	ExactlyOnce
)

// A BadRecordPolicy says what becomes of a record that cannot be decoded, or has no event time.
type BadRecordPolicy uint8

// The policies.
const (
	// Stop commits all that came before the record, and ends the instance with an error.
	Stop BadRecordPolicy = iota
	// Skip logs the record's place, and goes on.
	Skip
	// DeadLetter copies the record to [Config.DeadLetterTopic], with headers that say why, and goes on.
	DeadLetter
)

// Config configures an instance. ApplicationID and Client.Bootstrap must be set.
type Config struct {
	// ApplicationID names the consumer group, and leads the names of the internal topics and of the transactional ids.
	ApplicationID string
	// Client has the brokers, TLS and the login. Its writes always wait for all replicas, and it reads what is committed.
	Client    client.Options
	Guarantee Guarantee

	OnBadRecord     BadRecordPolicy
	DeadLetterTopic string
	// StartAtEnd has a new application leave out what its streams' topics hold already. Tables are read whole.
	StartAtEnd bool
	// MaxIdle is how long a task waits for an input that is empty while another has records. By
	// default it waits only for records that the broker is known to have.
	MaxIdle time.Duration

	// CommitInterval is 100 ms for [ExactlyOnce], and otherwise a second.
	CommitInterval time.Duration
	// BufferBytes is how much changed state makes for an early commit; 4 MiB by default.
	BufferBytes int
	// BatchBytes bounds a batch, unless one record is larger; 64 KiB by default. Topics must accept that size.
	BatchBytes int
	// TransactionTimeout is how long a dead instance can hold up readers; 10 seconds by default.
	TransactionTimeout time.Duration
	// SessionTimeout is how long a dead instance keeps its tasks; 45 seconds by default.
	SessionTimeout time.Duration
	// InstanceID, if set, lets an instance that restarts within the session timeout keep its tasks. No two may share one.
	InstanceID string
	// Address is what other instances are told in a [NotHereError], such as this one's URL.
	Address string
	// ReplicationFactor is that of the internal topics. The default is the brokers'.
	ReplicationFactor int16

	// Shelves holds the state. By default it is in memory. No two instances may share it.
	Shelves env.Shelves
	// Registry is needed by the serdes of package schemas.
	Registry Registry
}

// Registry is the way to a schema registry.
type Registry struct {
	URLs []string
	// TLS is for https. Without it the system's authorities are trusted.
	TLS *env.TLS
	// User and Password log in by Basic, and Token by Bearer. It must not block.
	User, Password string
	Token          func() string
}

// NewMemoryShelves returns shelves that can outlive an instance, as a simulated one's disk does.
func NewMemoryShelves() env.Shelves { return state.Memory{} }

func (c Config) withDefaults() Config {
	if c.Guarantee == ExactlyOnce {
		c.CommitInterval = cmp.Or(c.CommitInterval, 100*time.Millisecond)
	}
	c.CommitInterval = cmp.Or(c.CommitInterval, time.Second)
	c.BufferBytes, c.BatchBytes = cmp.Or(c.BufferBytes, 4<<20), cmp.Or(c.BatchBytes, 64<<10)
	c.TransactionTimeout = cmp.Or(c.TransactionTimeout, 10*time.Second)
	c.SessionTimeout = cmp.Or(c.SessionTimeout, 45*time.Second)
	c.Client.ID = cmp.Or(c.Client.ID, c.ApplicationID)
	c.Client.FetchMaxWait = cmp.Or(c.Client.FetchMaxWait, 100*time.Millisecond)
	c.Client.FetchPartitionMaxBytes = cmp.Or(c.Client.FetchPartitionMaxBytes, 128<<10)
	c.Client.ReadCommitted = true
	if c.Shelves == nil {
		c.Shelves = NewMemoryShelves()
	}
	return c
}

// Check returns all that is wrong with a configuration for a topology.
func (c Config) Check(t *Topology) error {
	err := c.checkLocal(t)
	if len(c.Client.Bootstrap) == 0 {
		err = multierr.Append(err, errors.New("Client.Bootstrap names no broker"))
	}
	return err
}

// checkLocal is what a [Driver] needs too.
func (c Config) checkLocal(t *Topology) (problems error) {
	c = c.withDefaults()
	refuseIf := func(wrong bool, format string, args ...any) {
		if wrong {
			problems = multierr.Append(problems, fmt.Errorf(format, args...))
		}
	}
	refuseIf(!nameShape.MatchString(c.ApplicationID), "ApplicationID %q must be 1 to 110 letters, digits, dots, dashes and underscores", c.ApplicationID)
	refuseIf(c.InstanceID != "" && !nameShape.MatchString(c.InstanceID), "InstanceID %q must be at most 110 letters, digits, dots, dashes and underscores", c.InstanceID)
	refuseIf(c.Guarantee > ExactlyOnce || c.OnBadRecord > DeadLetter, "Guarantee or OnBadRecord is none of its constants")
	refuseIf((c.OnBadRecord == DeadLetter) != (c.DeadLetterTopic != ""), "OnBadRecord: DeadLetter and DeadLetterTopic need each other")
	refuseIf(c.DeadLetterTopic != "" && !topicShape.MatchString(c.DeadLetterTopic), "DeadLetterTopic %q is no topic's name", c.DeadLetterTopic)
	refuseIf(slices.Contains(t.inputs(), c.DeadLetterTopic), "DeadLetterTopic %q is read by the topology", c.DeadLetterTopic)
	refuseIf(!c.Client.Idempotent() || c.Client.Retries != 0, "Client.Acks, NoIdempotence and Retries must be left as they are")
	refuseIf(min(c.MaxIdle, c.CommitInterval, c.TransactionTimeout, c.SessionTimeout) < 0 || min(c.BufferBytes, c.BatchBytes, int(c.ReplicationFactor)) < 0, "a time, a size or the replication factor is negative")
	refuseIf(c.Guarantee == ExactlyOnce && 2*c.CommitInterval > c.TransactionTimeout,
		"a CommitInterval of %v is more than half the TransactionTimeout of %v", c.CommitInterval, c.TransactionTimeout)
	return problems
}

// inputs is the user's topics that the topology reads.
func (t *Topology) inputs() (names []string) {
	for _, s := range t.sources {
		if s.writer == nil {
			names = append(names, s.name)
		}
	}
	return names
}

// outputs is the user's topics that an instance writes.
func (t *Topology) outputs(c *Config) []string {
	if c.DeadLetterTopic == "" {
		return t.sinks
	}
	return append(slices.Clip(t.sinks), c.DeadLetterTopic)
}
