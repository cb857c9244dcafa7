package clustertest

import (
	"bytes"
	"sync"
)

// tailBytes is how much of the log is kept at least.
const tailBytes = 64 << 10

// A tail keeps the last lines that were written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.text) > 2*tailBytes {
		older := t.text[:len(t.text)-tailBytes]
		t.text = t.text[bytes.LastIndexByte(older, '\n')+1:]
	}
	t.text = append(t.text, line...)
	return len(line), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
