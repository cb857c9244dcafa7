package rig

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"syscall"
)

// A watchedLog keeps what is written to it, and tells when a whole line has a mark.
type watchedLog struct {
	draining sync.Mutex
	pipe     syscall.RawConn // of the latest process

	mu   sync.Mutex
	text []byte
	from int // where the watch began
	mark []byte
	seen chan struct{}
}

// follow returns a pipe for a process to write to, and to be closed once that has started.
func (l *watchedLog) follow() (*os.File, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	pipe, err := from.SyscallConn()
	l.catchUp()
	l.draining.Lock()
	defer l.draining.Unlock()
	l.pipe = pipe
	go func() { _ = errors.Join(pipe.Read(l.drain), from.Close()) }()
	return to, err
}

// drain takes all that is in a pipe, and reports whether that has ended.
func (l *watchedLog) drain(fd uintptr) (ended bool) {
	l.draining.Lock()
	defer l.draining.Unlock()
	for buffer := make([]byte, 4<<10); ; {
		n, err := syscall.Read(int(fd), buffer)
		if n > 0 {
			_, _ = l.Write(buffer[:n])
		} else if !errors.Is(err, syscall.EINTR) {
			return !errors.Is(err, syscall.EAGAIN)
		}
	}
}

// catchUp lets a test that has seen an effect find the line that was logged before it.
func (l *watchedLog) catchUp() {
	l.draining.Lock()
	pipe := l.pipe
	l.draining.Unlock()
	if pipe != nil {
		_ = pipe.Control(func(fd uintptr) { l.drain(fd) }) // one that is closed has been drained
	}
}

func (l *watchedLog) String() string {
	l.catchUp()
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

func (l *watchedLog) await(mark string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.from, l.mark, l.seen = len(l.text), []byte(mark), make(chan struct{})
	return l.seen
}

func (l *watchedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if l.seen != nil {
		if _, rest, _ := bytes.Cut(l.text[l.from:], l.mark); bytes.Contains(rest, []byte("\n")) {
			close(l.seen)
			l.seen = nil
		}
	}
	return len(p), nil
}
