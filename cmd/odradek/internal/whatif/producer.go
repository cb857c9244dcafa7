package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"odradek/node/config"
)

const (
	acksKey        = "acks"
	idempotenceKey = "enable.idempotence"
	retriesKey     = "retries"
	inFlightKey    = "max.in.flight.requests.per.connection"
	requestKey     = "request.timeout.ms"
	deliveryKey    = "delivery.timeout.ms"

	// idempotentWindow is how many batches a broker remembers of a producer.
	idempotentWindow = 5
)

var producerReasons = []reason{
	{"the simulated producer has its own id and addresses", "bootstrap.servers client. metadata. connections.max.idle.ms reconnect. socket. send.buffer.bytes receive.buffer.bytes"},
	{"security is not simulated", "ssl. sasl. security."},
	{"the workload makes its own records and batches", `batch.size linger.ms buffer.memory max.block.ms max.request.size key.serializer value.serializer
		partitioner. interceptor.classes compression. schema.registry.`},
	{"the workload has no transactions", "transactional.id transaction."},
	{"the backoff doubles up to a second", "retry.backoff.max.ms"},
	{"metrics are not simulated", "metric. metrics. enable.metrics.push"},
}

// brokersOwnKeys give away a server.properties, which shares other keys with a producer's file.
var brokersOwnKeys = []string{"node.id", "broker.id", "process.roles", "listeners", "log.dirs", "log.dir"}

// A producer is what producer.properties means to Kafka's Java client.
type producer struct {
	acks, codec                string
	idempotent                 bool
	retries, inFlight          int
	timeout, delivery, backoff time.Duration
}

// A producerFile reads values, and keeps the complaints.
type producerFile struct {
	given    []config.Property
	read     []string
	problems []error
}

func (f *producerFile) refuse(key, format string, args ...any) {
	f.problems = append(f.problems, fmt.Errorf("%s: %s: %s", lookUp(f.given, key).Origin, key, fmt.Sprintf(format, args...)))
}

func (f *producerFile) get(key string) (value string, given bool) {
	f.read = append(f.read, key)
	p := lookUp(f.given, key)
	return strings.TrimSpace(p.Value), p.Key != ""
}

// choice returns the first of the choices if the key is not given.
func (f *producerFile) choice(key string, choices ...string) string {
	value, given := f.get(key)
	if slices.Contains(choices, strings.ToLower(value)) {
		return strings.ToLower(value)
	} else if given {
		f.refuse(key, "%q is not one of %s", value, strings.Join(choices, ", "))
	}
	return choices[0]
}

func (f *producerFile) number(key string, fallback, least, most int) int {
	value, given := f.get(key)
	n, err := strconv.Atoi(value)
	if err == nil && n >= least && n <= most {
		return n
	} else if given {
		f.refuse(key, "%q is not a number from %d to %d", value, least, most)
	}
	return fallback
}

// millis takes zero for a millisecond, the least that a plan has.
func (f *producerFile) millis(key string, fallback, most time.Duration) time.Duration {
	return time.Duration(max(f.number(key, int(fallback.Milliseconds()), 0, int(most.Milliseconds())), 1)) * time.Millisecond
}

func (u *subject) readProducer() error {
	f := &producerFile{given: lastOfEach(u.Producer)}
	u.producer = producer{
		acks:       strings.Replace(f.choice(acksKey, "all", "-1", "1", "0"), "-1", "all", 1),
		codec:      f.choice("compression.type", "none", "gzip", "snappy", "lz4", "zstd"),
		idempotent: f.choice(idempotenceKey, "true", "false") == "true",
		retries:    f.number(retriesKey, math.MaxInt32, 0, math.MaxInt32),
		inFlight:   f.number(inFlightKey, idempotentWindow, 1, math.MaxInt32),
		timeout:    f.millis(requestKey, 30*time.Second, time.Hour),
		delivery:   f.millis(deliveryKey, 2*time.Minute, math.MaxInt32*time.Millisecond),
		backoff:    f.millis("retry.backoff.ms", 100*time.Millisecond, time.Minute),
	}
	u.reconcile(f)
	unknown := func(p config.Property) bool {
		return !slices.Contains(f.read, p.Key) && reasonFor(producerReasons, p.Key) == "" && f.meantBy(p.Key) == ""
	}
	if len(f.given) > 0 && !slices.ContainsFunc(f.given, func(p config.Property) bool { return !unknown(p) }) {
		return fmt.Errorf("%s: %.80q is no setting of a producer, nor is any other key; give lines such as %s=all", f.given[0].Origin, f.given[0].Key, acksKey)
	}
	for _, p := range f.given {
		if slices.Contains(brokersOwnKeys, p.Key) {
			return fmt.Errorf("%s: %s is a setting of a broker; --producer takes the producer's file", p.Origin, p.Key)
		} else if meant := f.meantBy(p.Key); meant != "" {
			f.refuse(p.Key, "only the keys of Kafka's Java producer are read; write it as %s", meant)
		} else if !slices.Contains(f.read, p.Key) {
			u.skipped.add("producer", cmp.Or(reasonFor(producerReasons, p.Key), "unknown to Kafka's Java producer, whose keys and defaults are simulated"), p.Key)
		}
	}
	return errors.Join(f.problems...)
}

// meantBy recognizes the keys that decide about loss in the spellings of librdkafka, Spring, Connect
// and environment files. To pass over one would be to judge a safer producer than the user has.
func (f *producerFile) meantBy(key string) string {
	dotted := "." + strings.NewReplacer("_", ".", "-", ".").Replace(strings.ToLower(key))
	for _, meant := range []string{acksKey, idempotenceKey} {
		if strings.HasSuffix(dotted, "."+meant) && lookUp(f.given, meant).Key == "" {
			return meant
		}
	}
	return ""
}

// reconcile applies the Java client's rules: a default gives way to a key that is set, and two keys that are set must agree.
func (p *producer) reconcile(f *producerFile) {
	_, insists := f.get(idempotenceKey)
	switch conflict := p.acks != "all" || p.retries == 0; {
	case !p.idempotent:
	case conflict && insists:
		f.refuse(idempotenceKey, "needs acks=all and retries above 0; Kafka's producer would not start")
	case conflict:
		p.idempotent = false
	case p.inFlight > idempotentWindow:
		f.refuse(inFlightKey, "an idempotent producer takes at most %d; lower it, or set %s=false", idempotentWindow, idempotenceKey)
	}
	if _, given := f.get(deliveryKey); given && p.delivery < p.timeout {
		f.refuse(deliveryKey, "is less than %s, which is %d; Kafka's producer would not start", requestKey, p.timeout.Milliseconds())
	}
	p.delivery = max(p.delivery, p.timeout)
}

func (p *producer) describeProducer() string {
	return fmt.Sprintf("acks=%s, %s=%t, retries=%d, %s=%d, %s=%d",
		p.acks, idempotenceKey, p.idempotent, p.retries, requestKey, p.timeout.Milliseconds(), deliveryKey, p.delivery.Milliseconds())
}
