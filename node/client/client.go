package client

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/auth"
)

// ErrTimeout says that no answer came in time. A broker's refusals are the
// errors of franz-go's package kerr.
var ErrTimeout = errors.New("timed out")

// errHungUp ends a call that the client has lost interest in. It says nothing of the broker.
var errHungUp = errors.New("hung up")

// Options configures a [Client]. Only Bootstrap must be set. The other defaults
// are those of Kafka's Java client.
type Options struct {
	Bootstrap []string // host:port
	ID        string   // client.id
	// MaxVersions caps the version of some APIs, as an older client would.
	MaxVersions map[kmsg.Key]int16
	// Login, if it has a mechanism, is shown at every broker. For OAUTHBEARER its password is the token.
	Login config.Login
	// Token, if set, gives OAUTHBEARER the token for each login. It must not block.
	Token func() string
	// TLS, if set, is spoken to every broker. A simulated network has none.
	TLS *env.TLS
	// Refused, if set, hears why the client is turned away where it would only try again:
	// at a TLS handshake, at a login, or for want of a right.
	Refused func(error)

	RequestTimeout  time.Duration // request.timeout.ms
	DeliveryTimeout time.Duration // delivery.timeout.ms
	RetryBackoff    time.Duration // retry.backoff.ms; it doubles up to a second
	Compression     Codec         // compression.type
	Acks            Acks          // acks
	// NoIdempotence is enable.idempotence=false, which any Acks but AcksAll implies.
	NoIdempotence bool
	// Retries is how often a batch is sent again. Zero is no limit for an idempotent
	// producer, and never for another, whose retry may store a batch twice or out of order.
	Retries int
	// MaxInFlight is max.in.flight.requests.per.connection, counted for each partition.
	// An idempotent producer has at most 5.
	MaxInFlight int
	// PipelineAtOnce sends a stream's first batches together, as the Java client does.
	// That keeps their order only on a partition that nobody else writes to.
	PipelineAtOnce bool

	FetchMaxWait           time.Duration // fetch.max.wait.ms
	FetchMinBytes          int32         // fetch.min.bytes
	FetchMaxBytes          int32         // fetch.max.bytes
	FetchPartitionMaxBytes int32         // max.partition.fetch.bytes
	NoFetchSessions        bool          // send every partition in every fetch
	Rack                   string        // client.rack
	// ReadCommitted is isolation.level=read_committed. Fetches leave aborted records
	// out, and they and [Latest] stop short of the first transaction that is open.
	ReadCommitted bool
}

// Idempotent reports whether the producer numbers its batches, so that a retry is recognised.
func (o Options) Idempotent() bool { return o.Acks == AcksAll && !o.NoIdempotence }

func (o Options) withDefaults() Options {
	o.RequestTimeout = cmp.Or(o.RequestTimeout, 30*time.Second)
	o.DeliveryTimeout = cmp.Or(o.DeliveryTimeout, 2*time.Minute)
	o.RetryBackoff = cmp.Or(o.RetryBackoff, 100*time.Millisecond)
	o.FetchMaxWait = cmp.Or(o.FetchMaxWait, 500*time.Millisecond)
	o.FetchMinBytes = cmp.Or(o.FetchMinBytes, 1)
	o.FetchMaxBytes = cmp.Or(o.FetchMaxBytes, 50<<20)
	o.FetchPartitionMaxBytes = cmp.Or(o.FetchPartitionMaxBytes, 1<<20)
	return o
}

// TopicID tells apart the topics that have had one name. Zero is "not known".
type TopicID = [16]byte

// A Partition says where to produce or fetch.
type Partition struct {
	Topic string
	Index int32
	// TopicID, if set, rules out any other topic of that name. Brokers enforce
	// it from Produce v13 and Fetch v13 on.
	TopicID TopicID
}

// A Client produces, fetches, joins groups, makes transactions and administers topics.
type Client struct {
	env       *env.Env
	options   Options
	formatter *kmsg.RequestFormatter
	key       auth.Key
	keyring   env.Keyring // opened at the first dial with TLS

	connections []*connection
	bootstraps  int // which bootstrap address is in use
	routes      routes
	producer    producer
	fetcher     fetcher
	lookups     []*lookup
	members     []*Member
	transactors []*Transactor
	lanes       lane     // that have been given out
	callbacks   []func() // of calls that have failed at once

	unflushed bool // something may have become ready to send
	closed    bool
}

// New returns a client for the machine of e. It connects when it needs to.
func New(e *env.Env, options Options) *Client {
	c := &Client{env: e, options: options.withDefaults(), formatter: kmsg.NewRequestFormatter(kmsg.FormatterClientID(options.ID))}
	c.key.Login = options.Login
	c.routes = routes{client: c, topics: map[string]*topicRoute{}, newestEpochs: map[Partition]int32{}}
	c.producer = producer{client: c, id: noProducer, acks: options.Acks}
	c.fetcher = fetcher{client: c}
	return c
}

// Step takes any event of the machine, and ignores those that are not the client's.
func (c *Client) Step(event *env.Event) {
	if event.Kind != env.Readable {
		return
	}
	if i := slices.IndexFunc(c.connections, func(k *connection) bool { return k.conn == event.Conn }); i >= 0 {
		c.connections[i].read()
	}
}

// Flush gives up on what is overdue and sends what is ready.
func (c *Client) Flush() {
	now := c.env.Clock.Now()
	var few [16]*connection // for a copy, as callbacks open and close them
	for _, k := range append(few[:0], c.connections...) {
		if k.deadline() <= now {
			k.fail(ErrTimeout)
		}
	}
	for c.unflushed = true; c.unflushed && !c.closed; {
		c.unflushed = false
		c.flushMembers(now)
		c.flushTransactors(now)
		c.producer.flush(now)
		c.fetcher.flush()
		c.flushLookups(now)
		c.routes.flush(now)
		for _, k := range append(few[:0], c.connections...) {
			k.flush()
		}
	}
}

func (c *Client) soon(callback func()) {
	c.callbacks, c.unflushed = append(c.callbacks, callback), true
}

func (c *Client) flushMembers(now env.Time) {
	for ; len(c.callbacks) > 0; c.callbacks = c.callbacks[1:] {
		c.callbacks[0]()
	}
	for _, m := range slices.Clone(c.members) {
		if m.flush(now); m.ended && m.coordinator.idle() {
			c.members = slices.DeleteFunc(c.members, func(other *Member) bool { return other == m })
			c.hangUp(m.coordinator.address, m.coordinator.lane)
		}
	}
}

func (c *Client) flushTransactors(now env.Time) {
	for _, t := range slices.Clone(c.transactors) {
		if t.flush(now); t.err != nil {
			c.transactors = slices.DeleteFunc(c.transactors, func(other *Transactor) bool { return other == t })
			c.hangUp(t.coordinator.address, t.coordinator.lane)
			c.hangUp(t.group.address, t.group.lane)
		}
	}
}

// Deadline is when the client next wants a Flush.
func (c *Client) Deadline() env.Time {
	if c.closed {
		return env.Never
	}
	deadline := min(c.routes.deadline(), c.producer.deadline())
	for _, k := range c.connections {
		deadline = min(deadline, k.deadline())
	}
	for _, m := range c.members {
		deadline = min(deadline, m.deadline())
	}
	for _, t := range c.transactors {
		deadline = min(deadline, t.deadline())
	}
	if len(c.lookups) > 0 {
		deadline = min(deadline, c.lookups[0].deadline)
	}
	return deadline
}

// Close closes the connections, and drops whatever was waiting.
func (c *Client) Close() {
	c.closed = true
	for _, k := range slices.Clone(c.connections) {
		k.close()
	}
}

// A lane is a use of a broker that has a connection to itself, since replies
// keep their order and a long poll would hold up the rest.
type lane int

const (
	controlLane lane = iota
	produceLane
	fetchLane // those after it lead to coordinators
)

func (c *Client) newLane() lane {
	c.lanes++
	return fetchLane + c.lanes
}

// send queues a call on the connection for an address and lane.
func (c *Client) send(address string, l lane, request *call) {
	if c.closed {
		return
	}
	k := c.connection(address, l)
	if k == nil {
		k = dial(c, address, l)
		c.connections = append(c.connections, k)
	}
	k.enqueue(request)
	c.unflushed = true
}

// hangUp fails the calls on a connection.
func (c *Client) hangUp(address string, l lane) {
	if k := c.connection(address, l); k != nil {
		k.fail(errHungUp)
		c.unflushed = true
	}
}

func (c *Client) connection(address string, l lane) *connection {
	if i := slices.IndexFunc(c.connections, func(k *connection) bool { return k.address == address && k.lane == l }); i >= 0 {
		return c.connections[i]
	}
	return nil
}

// sendAnywhere is send for a request that any broker can answer.
func (c *Client) sendAnywhere(request *call) {
	turn, done := c.bootstraps, request.done
	request.done = func(response kmsg.Response, err error) {
		if err != nil {
			c.moveOn(turn)
		}
		done(response, err)
	}
	c.send(c.options.Bootstrap[turn%len(c.options.Bootstrap)], controlLane, request)
}

// moveOn turns to the next bootstrap address, unless another call of that turn has.
func (c *Client) moveOn(turn int) {
	if turn == c.bootstraps {
		c.bootstraps++
	}
}

// Request makes one attempt at any request, at the highest version that both
// sides allow. An empty address stands for any broker.
func (c *Client) Request(address string, request kmsg.Request, done func(kmsg.Response, error)) {
	if address == "" {
		c.sendAnywhere(newCall(request, done))
	} else {
		c.send(address, controlLane, newCall(request, done))
	}
}

// complain reports a broker that breaks the protocol.
func (c *Client) complain(err error) error {
	c.env.Log.Error("a broker's reply breaks the protocol", "client", c.options.ID, "error", err)
	return err
}

// backoff spaces out attempts.
type backoff struct {
	until    env.Time
	failures int
}

func (b *backoff) finished(c *Client, ok bool) {
	if b.failures++; ok {
		b.failures = 0
	}
	base := c.options.RetryBackoff
	b.until = c.env.Clock.Now().Add(max(base, min(base<<min(b.failures, 10), time.Second)))
}
