package peer

import (
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/wire"
)

const (
	clientID = "odradek"
	// maxKeptBytes is the largest buffer that a link keeps for its next request.
	maxKeptBytes     = 16 << 10
	sizeBytes        = 4
	correlationBytes = 4
)

// A Link is a connection that a machine has dialed to another node. Replies come
// in the order of their requests. After an error, close it and dial again.
type Link struct {
	conn env.Conn
	in   wire.Input
	out  []byte
	sent int32
	held bool // the last reply is still in the input
}

// Dial returns a link at once. A failure to connect is the error of [Link.Receive].
func Dial(e *env.Env, address string) *Link {
	return &Link{conn: e.Network.Dial(address), in: wire.Input{Memory: e.Memory}}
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
	l.sent++
	frame := kbin.AppendInt32(l.out[:0], 0) // the size, which send fills in
	frame = kbin.AppendInt16(kbin.AppendInt16(frame, key), version)
	return kbin.AppendString(kbin.AppendInt32(frame, l.sent), clientID)
}

func (l *Link) send(frame []byte) {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizeBytes))
	l.conn.Send(env.Span{Bytes: frame})
	if cap(frame) <= maxKeptBytes {
		l.out = frame
	}
}

// Unsent counts the bytes that the transport has not taken.
func (l *Link) Unsent() int64 { return l.conn.Unsent() }

// Receive returns the next reply, from behind its correlation id, or nil if none
// has arrived whole. The bytes last until the next call. After a Readable event,
// call it until it returns nil.
func (l *Link) Receive() ([]byte, error) {
	if l.held {
		l.in.Consume()
		l.held = false
	}
	for {
		if size, _, ok := l.in.Next(); ok && (size < correlationBytes || size > MaxFrameBytes) {
			return nil, fmt.Errorf("%s sent a frame of %d bytes, which is no node's reply", l.conn.Remote(), size)
		}
		if frame := l.in.Frame(); frame != nil {
			l.held = true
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
