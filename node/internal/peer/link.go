package peer

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/auth"
	"odradek/node/internal/wire"
)

const (
	clientID = "odradek"
	// maxKeptBytes is the largest buffer that a link keeps for its next request.
	maxKeptBytes     = 16 << 10
	sizeBytes        = 4
	correlationBytes = 4
	// tlsAlert is how the refusal of a listener with TLS starts.
	tlsAlert = 0x1503
)

// A Link is a connection that a machine has dialed to another node. Replies come
// in the order of their requests. After an error, close it and dial again.
type Link struct {
	conn  env.Conn
	in    wire.Input
	out   []byte
	sent  int32
	held  bool // the last reply is still in the input
	fresh bool // it has had none

	dialer   *Dialer
	renewAt  env.Time // when it must log in before it sends; during a login, when that began
	dialogue *auth.Dialogue
	asked    kmsg.Request // the dialogue's last
	withheld []byte       // the frames that wait for it
}

// Owns reports whether an event's connection is this link's. A nil link owns none.
func (l *Link) Owns(conn env.Conn) bool { return l != nil && l.conn == conn }

// Send sends a request of a private API.
func (l *Link) Send(key Key, body []byte) { l.send(append(l.header(int16(key), Version), body...)) }

// Request sends one of Kafka's requests, at the version that is set in it.
func (l *Link) Request(req kmsg.Request) {
	frame := l.header(req.Key(), req.GetVersion())
	if req.IsFlexible() {
		frame = append(frame, 0) // no tags
	}
	l.send(req.AppendTo(frame))
}

func (l *Link) header(key, version int16) []byte {
	l.sent = l.sent%math.MaxInt32 + 1
	return appendHeader(l.out[:0], key, version, l.sent)
}

func appendHeader(frame []byte, key, version int16, correlationID int32) []byte {
	frame = kbin.AppendInt32(frame, 0) // the size, which sized fills in
	frame = kbin.AppendInt16(kbin.AppendInt16(frame, key), version)
	return kbin.AppendString(kbin.AppendInt32(frame, correlationID), clientID)
}

func sized(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizeBytes))
	return frame
}

func (l *Link) send(frame []byte) {
	if l.renewAt != env.Never && l.dialogue == nil && l.dialer.env.Clock.Now() >= l.renewAt {
		l.logIn()
	}
	if l.dialogue != nil {
		l.withheld = append(l.withheld, sized(frame)...)
	} else {
		l.conn.Send(env.Span{Bytes: sized(frame)})
	}
	if cap(frame) <= maxKeptBytes {
		l.out = frame
	}
}

// Unsent counts the bytes that the transport has not taken.
func (l *Link) Unsent() int64 { return l.conn.Unsent() + int64(len(l.withheld)) }

// Receive returns the next reply, from behind its correlation id, or nil if none
// has arrived whole. The bytes last until the next call. After a Readable event,
// call it until it returns nil.
func (l *Link) Receive() ([]byte, error) {
	if l.held {
		l.in.Consume()
		l.held = false
	}
	for {
		size, _, announced := l.in.Next()
		switch frame := l.in.Frame(); {
		case announced && size>>16 == tlsAlert && l.fresh:
			return nil, fmt.Errorf("%s speaks TLS, and this node's settings for that listener do not", l.conn.Remote())
		case announced && (size < correlationBytes || size > MaxFrameBytes):
			return nil, fmt.Errorf("%s sent a frame of %d bytes, which is no node's reply", l.conn.Remote(), size)
		case frame != nil && l.dialogue != nil && int32(binary.BigEndian.Uint32(frame)) == loginID:
			if err := l.continueLogin(frame[correlationBytes:]); err != nil {
				return nil, err
			}
			l.in.Consume()
			continue
		case frame != nil:
			l.held, l.fresh = true, false
			return frame[correlationBytes:], nil
		}
		if progress, err := l.in.Fill(l.conn); !progress {
			return nil, err
		}
	}
}

// Retain returns a hold on the memory of the reply that Receive has just returned.
func (l *Link) Retain() env.Buffer { return l.in.Retain() }

// Close ends the link. A nil link is closed already.
func (l *Link) Close() {
	if l != nil {
		l.in.Release()
		l.held = false
		l.conn.Close()
	}
}
