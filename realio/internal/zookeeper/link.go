package zookeeper

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const passwordBytes = 16

// A greeting is a server's answer to the handshake. A byte may follow that says whether it is read-only.
type greeting struct {
	FrameBytes    uint32
	Protocol      int32
	TimeoutMs     int32
	SessionID     int64 // 0 if the session has expired
	PasswordBytes int32
}

func (g greeting) valid() bool {
	rest := int64(g.FrameBytes) - int64(binary.Size(g)-4+passwordBytes)
	return (rest == 0 || rest == 1) && g.Protocol == 0 && g.PasswordBytes == passwordBytes && (g.SessionID == 0 || g.TimeoutMs > 0)
}

var errNoZooKeeper = errors.New("what answers there is no ZooKeeper server")

// A link is one connection to a server. It reads the greeting before the library
// does, which would wait long for it and then allocate whatever it says.
type link struct {
	net.Conn
	server   string
	patience time.Duration // for the greeting
	failure  atomic.Pointer[error]

	mu      sync.Mutex
	unsent  []byte
	sending bool

	replies   *bufio.Reader // nil before the greeting. The library would read each reply in two calls.
	sessionID int64
	granted   time.Duration
}

func (l *link) Read(p []byte) (n int, err error) {
	if l.replies == nil {
		err = l.greet()
	}
	if err == nil {
		n, err = l.replies.Read(p)
	}
	if err != nil {
		l.fail(err)
	}
	return n, err
}

func (l *link) greet() error {
	var g greeting
	size := binary.Size(g)
	frame := make([]byte, size+passwordBytes+1)
	_ = l.SetReadDeadline(time.Now().Add(l.patience)) // if it is closed, the read says so
	n, err := io.ReadFull(l.Conn, frame[:size])
	if n == 0 && errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("no answer to the handshake within %v", l.patience)
	} else if n == 0 {
		return errors.New("it hung up on the handshake: it has no quorum, too many clients or lost data, or is no ZooKeeper server")
	}
	if _, _ = binary.Decode(frame, binary.BigEndian, &g); err != nil || !g.valid() {
		return errNoZooKeeper
	}
	frame = frame[:4+g.FrameBytes]
	if _, err := io.ReadFull(l.Conn, frame[size:]); err != nil {
		return err
	}
	l.replies = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(frame), l.Conn), 64<<10)
	l.sessionID, l.granted = g.SessionID, time.Duration(g.TimeoutMs)*time.Millisecond
	return nil
}

// Write gathers the requests that come during one call to the system, as thousands do in
// a load. It leaves a failure for Read to find: the library would answer the request twice.
func (l *link) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unsent = append(l.unsent, p...); !l.sending {
		l.sending = true
		go l.send()
	}
	return len(p), nil
}

func (l *link) send() {
	for {
		l.mu.Lock()
		requests := l.unsent
		l.unsent, l.sending = nil, len(requests) > 0
		l.mu.Unlock()
		if len(requests) == 0 {
			return
		}
		if _, err := l.Conn.Write(requests); err != nil {
			l.fail(err)
		}
	}
}

// fail closes the connection. The first cause stands.
func (l *link) fail(err error) {
	l.failure.CompareAndSwap(nil, &err)
	_ = l.Close() // it can only be closed already
}

func (l *link) cause() error {
	l.fail(fmt.Errorf("a reply is malformed or longer than %d bytes", maxReplyBytes)) // unless the connection failed
	err := *l.failure.Load()
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the server closed the connection")
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errors.New("the server fell silent")
	}
	return fmt.Errorf("%s: %w", l.server, err)
}
