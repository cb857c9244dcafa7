package client

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

const (
	lengthBytes  = 4
	growthBytes  = 4 << 10 // the least that a full read buffer grows by
	growthFactor = 16      // and the most, as a multiple of what it holds
)

// A call is a request that waits to be sent or answered.
type call struct {
	request kmsg.Request  // its version is the highest that it may be sent at
	wait    time.Duration // how long the broker may rightly hold it
	done    func(kmsg.Response, error)
	oneWay  bool // it has no reply, and is done when it is written

	deadline      env.Time
	correlationID int32
	sent          bool // a broker may have seen it
}

// newCall returns a call at the highest version that both sides allow.
func newCall[Response kmsg.Response](request kmsg.Request, done func(Response, error)) *call {
	request.SetVersion(request.MaxVersion())
	return &call{request: request, done: func(response kmsg.Response, err error) {
		typed, _ := response.(Response)
		done(typed, err)
	}}
}

// A connection pipelines calls to one broker. Any failure fails them all and ends it.
type connection struct {
	client  *Client
	address string
	lane    lane
	conn    env.Conn
	closed  bool

	versions           []kmsg.ApiVersionsResponseApiKey // nil until the broker has told
	transactionVersion int16                            // that the cluster has finalized
	renewAt            env.Time                         // when a login is next due
	loggingIn, justIn  bool
	heldUntil          env.Time // by a quota
	unsent             []*call
	unanswered         []*call
	correlationID      int32
	in, out            []byte
}

func dial(c *Client, address string, l lane) *connection {
	k := &connection{client: c, address: address, lane: l, conn: c.dial(address)}
	if c.key.Mechanism == "" {
		k.renewAt = env.Never
	}
	k.askVersions(kmsg.NewPtrApiVersionsRequest().MaxVersion())
	return k
}

func (k *connection) askVersions(version int16) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "odradek", "1"
	handshake := newCall(request, func(response *kmsg.ApiVersionsResponse, err error) {
		switch {
		case err != nil:
		case response.ErrorCode == kerr.UnsupportedVersion.Code && request.Version > 0:
			k.askVersions(0)
		case response.ErrorCode != 0 || len(response.ApiKeys) == 0:
			k.fail(k.client.complain(fmt.Errorf("ApiVersions: no versions, with error code %d", response.ErrorCode)))
		default:
			k.versions = response.ApiKeys
			for _, feature := range response.FinalizedFeatures {
				if feature.Name == "transaction.version" {
					k.transactionVersion = feature.MaxVersionLevel
				}
			}
		}
	})
	request.Version = k.capped(request.Key(), version)
	handshake.deadline = k.client.env.Clock.Now().Add(k.client.options.RequestTimeout)
	_ = k.write(handshake) // only the client's id could be too long, and then the calls that wait time out
}

func (k *connection) capped(key, version int16) int16 {
	if limit, ok := k.client.options.MaxVersions[kmsg.Key(key)]; ok {
		return min(version, limit)
	}
	return version
}

func (k *connection) enqueue(c *call) {
	c.deadline = max(k.client.env.Clock.Now(), k.heldUntil).Add(k.client.options.RequestTimeout + c.wait)
	k.unsent = append(k.unsent, c)
}

func (k *connection) deadline() env.Time {
	deadline := env.Never
	for _, calls := range [][]*call{k.unanswered, k.unsent} {
		for _, c := range calls {
			deadline = min(deadline, c.deadline)
		}
	}
	return deadline
}

func (k *connection) flush() {
	for k.versions != nil && len(k.unsent) > 0 && k.loggedIn() {
		c := k.unsent[0]
		k.unsent = k.unsent[1:]
		key := c.request.Key()
		version := k.capped(key, c.request.GetVersion())
		i := slices.IndexFunc(k.versions, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == key })
		if i < 0 || version < k.versions[i].MinVersion {
			k.client.unflushed = true
			c.done(nil, kerr.UnsupportedVersion)
			continue
		}
		c.request.SetVersion(min(version, k.versions[i].MaxVersion))
		if err := k.write(c); err != nil || c.oneWay {
			k.client.unflushed = true
			c.done(nil, err)
		}
	}
	if len(k.out) > 0 {
		k.conn.Send(env.Span{Bytes: k.out})
		k.out = k.out[:0]
	}
}

func (k *connection) write(c *call) error {
	out := k.client.formatter.AppendRequest(k.out, c.request, k.correlationID+1)
	if out == nil {
		return fmt.Errorf("the request has a string of more than %d bytes: %w", math.MaxInt16, kerr.InvalidRequest)
	}
	k.correlationID++
	if k.out, c.correlationID, c.sent = out, k.correlationID, true; !c.oneWay {
		k.unanswered = append(k.unanswered, c)
	}
	return nil
}

// grow makes room for the rest of a frame, but only in proportion to what
// has arrived of it, as its length is a mere claim.
func (k *connection) grow() {
	missing := 0
	if len(k.in) >= lengthBytes {
		missing = lengthBytes + int(binary.BigEndian.Uint32(k.in)) - len(k.in)
	}
	k.in = append(make([]byte, 0, len(k.in)+min(missing, growthFactor*len(k.in))+growthBytes), k.in...)
}

// read takes all that has arrived. Its buffer is never reused, since replies alias it.
func (k *connection) read() {
	for !k.closed {
		if len(k.in) == cap(k.in) {
			k.grow()
		}
		n, err := k.conn.Read(k.in[len(k.in):cap(k.in)])
		if err != nil {
			k.fail(err)
		}
		if n == 0 {
			return
		}
		k.in = k.in[:len(k.in)+n]
		for !k.closed && len(k.in) >= lengthBytes {
			end := lengthBytes + int(binary.BigEndian.Uint32(k.in))
			if len(k.in) < end {
				break
			}
			frame := k.in[lengthBytes:end]
			k.in = k.in[end:]
			if err := k.answer(frame); err != nil {
				k.fail(k.client.complain(err))
			}
		}
	}
}

func (k *connection) answer(frame []byte) error {
	if len(k.unanswered) == 0 {
		return errors.New("a reply to no request")
	}
	c, reader := k.unanswered[0], kbin.Reader{Src: frame}
	name := kmsg.NameForKey(c.request.Key())
	if id := reader.Int32(); id != c.correlationID {
		return fmt.Errorf("%s: correlation id %d, but %d is next", name, id, c.correlationID)
	}
	response := c.request.ResponseKind()
	if kmsg.Key(response.Key()) != kmsg.ApiVersions {
		if response.IsFlexible() {
			kmsg.SkipTags(&reader)
		}
	} else if peek := reader; peek.Int16() == kerr.UnsupportedVersion.Code {
		response.SetVersion(0) // KIP-511
	}
	if err := response.ReadFrom(reader.Src); err != nil {
		return fmt.Errorf("%s v%d: %w", name, response.GetVersion(), err)
	}
	k.unanswered = k.unanswered[1:]
	k.heed(response)
	c.done(response, nil)
	return nil
}

// heed allows for the time in which the broker will start no request of this connection (KIP-219).
func (k *connection) heed(response kmsg.Response) {
	throttled, ok := response.(kmsg.ThrottleResponse)
	if !ok {
		return
	}
	if ms, _ := throttled.Throttle(); ms > 0 {
		k.heldUntil = k.client.env.Clock.Now().Add(time.Duration(ms) * time.Millisecond)
		for _, c := range slices.Concat(k.unanswered, k.unsent) {
			c.deadline = max(c.deadline, k.heldUntil.Add(k.client.options.RequestTimeout+c.wait))
		}
	}
}

func (k *connection) fail(err error) {
	k.client.noteRefusal(k.address, err)
	// Hanging up is the only way in which a broker refuses a produce with acks=0.
	if k.lane == produceLane && k.client.options.Acks == AcksNone {
		clear(k.client.routes.topics)
	}
	for _, c := range k.close() {
		if !k.client.closed {
			c.done(nil, err)
		}
	}
}

func (k *connection) close() (orphans []*call) {
	orphans = slices.Concat(k.unanswered, k.unsent)
	k.closed, k.unanswered, k.unsent, k.out = true, nil, nil, nil
	k.conn.Close()
	k.client.connections = slices.DeleteFunc(k.client.connections, func(other *connection) bool { return other == k })
	return orphans
}
