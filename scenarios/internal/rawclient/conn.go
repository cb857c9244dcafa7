// Package rawclient sends Kafka requests exactly as given, at their own version
// and without retries, for tests and benchmarks that must see what a broker said.
// It shares no code with the node.
package rawclient

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ClientID is in the header of every request.
const ClientID = "raw"

// patience only ends a test that would otherwise hang.
const patience = time.Minute

// A Conn is one connection to a broker. Write sends bytes as they are.
type Conn struct {
	net.Conn
	replies *bufio.Reader
	frame   []byte
}

// Dial connects to host:port.
func Dial(address string) (*Conn, error) {
	conn, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return nil, err
	}
	return Over(conn), nil
}

// Over speaks on a stream that is open, such as one with TLS.
func Over(stream net.Conn) *Conn { return &Conn{Conn: stream, replies: bufio.NewReader(stream)} }

// Frame encodes a request with its size and header. Its API key serves as the
// correlation id, which is enough to notice a reply out of turn.
func Frame(req kmsg.Request) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID(ClientID)).AppendRequest(nil, req, int32(req.Key()))
}

// Send writes requests in one piece, and waits for no reply.
func (c *Conn) Send(reqs ...kmsg.Request) error {
	var frames []byte
	for _, req := range reqs {
		frames = append(frames, Frame(req)...)
	}
	_, err := c.Write(frames)
	return err
}

// NextFrame reads the next reply, undecoded. It lasts until the next one.
func (c *Conn) NextFrame() ([]byte, error) {
	if c.replies.Buffered() == 0 {
		if err := c.SetReadDeadline(time.Now().Add(patience)); err != nil {
			return nil, err
		}
	}
	prefix, err := c.replies.Peek(4)
	if err != nil {
		return nil, err
	}
	size := 4 + int(binary.BigEndian.Uint32(prefix))
	if size > cap(c.frame) {
		c.frame = make([]byte, size)
	}
	_, err = io.ReadFull(c.replies, c.frame[:size])
	return c.frame[4:size], err
}

// Receive reads the reply to a request. Its records last until the next reply.
func (c *Conn) Receive(req kmsg.Request) (kmsg.Response, error) {
	frame, err := c.NextFrame()
	if err != nil {
		return nil, err
	}
	header := kbin.Reader{Src: frame}
	if id := header.Int32(); id != int32(req.Key()) {
		return nil, fmt.Errorf("a reply with correlation id %d came where that to %s was due", id, kmsg.NameForKey(req.Key()))
	}
	if req.IsFlexible() && req.Key() != kmsg.ApiVersions.Int16() {
		kmsg.SkipTags(&header)
	}
	resp := req.ResponseKind()
	return resp, resp.ReadFrom(header.Src)
}

// Call sends a request and reads its reply.
func Call[Response kmsg.Response](c *Conn, req kmsg.Request) (resp Response, err error) {
	if err := c.Send(req); err != nil {
		return resp, err
	}
	answer, err := c.Receive(req)
	if err != nil {
		return resp, err
	}
	return answer.(Response), nil
}
