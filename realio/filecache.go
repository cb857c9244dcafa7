package realio

import (
	"container/list"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A descriptor is closed when the cache and the calls on it have all let go.
type descriptor struct {
	fd    int
	holds atomic.Int32
}

func (d *descriptor) release() {
	if d.holds.Add(-1) == 0 {
		_ = unix.Close(d.fd) // only a sync tells whether the bytes are safe
	}
}

// A fileCache bounds the descriptors that files keep open. It evicts by the
// clock algorithm, so using an open file takes no lock that shards share.
type fileCache struct {
	limit int
	kept  atomic.Int64 // descriptors of closed files, for their pins

	mu   sync.Mutex
	open list.List // of *cached, oldest first
}

// cached is one file's place in the cache.
type cached struct {
	element *list.Element // guarded by the cache's lock

	mu         sync.Mutex
	descriptor *descriptor // nil while evicted
	used       bool
}

// hold returns the file's descriptor, opening it if need be, for the caller to release.
func (c *fileCache) hold(slot *cached, path string, flags int) (*descriptor, error) {
	slot.mu.Lock()
	d := slot.descriptor
	if d != nil {
		d.holds.Add(1)
		slot.used = true
	}
	slot.mu.Unlock()
	if d != nil {
		return d, nil
	}

	fd, err := c.openPath(path, flags)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: noteFull(err)}
	}
	d = &descriptor{fd: fd}
	d.holds.Store(2) // the cache's and the caller's
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open.Len() >= c.limit {
		c.evictOne()
	}
	slot.descriptor, slot.element = d, c.open.PushBack(slot)
	return d, nil
}

// keep returns a descriptor that outlasts eviction, or nil if too many do. The
// pins that then fail reset their connections, which beats failing an append.
func (c *fileCache) keep(slot *cached, path string) *descriptor {
	if c.kept.Load() > int64(c.limit/4) {
		return nil
	}
	d, err := c.hold(slot, path, 0)
	if err == nil {
		c.kept.Add(1)
	}
	return d
}

func (c *fileCache) letGo(kept *descriptor) {
	c.kept.Add(-1)
	kept.release()
}

func (c *fileCache) openPath(path string, flags int) (int, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC|flags, fileMode)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EMFILE) && c.makeRoom() {
			continue
		}
		return fd, err
	}
}

func (c *fileCache) makeRoom() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.evictOne()
}

func (c *fileCache) evictOne() bool {
	// One lap clears every mark, unless files are used faster than that.
	for spared := 0; c.open.Len() > 0; spared++ {
		slot := c.open.Front().Value.(*cached)
		slot.mu.Lock()
		used := slot.used
		slot.used = false
		slot.mu.Unlock()
		if !used || spared > c.open.Len() {
			c.remove(slot)
			return true
		}
		c.open.MoveToBack(slot.element)
	}
	return false
}

func (c *fileCache) drop(slot *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slot.element != nil {
		c.remove(slot)
	}
}

func (c *fileCache) remove(slot *cached) {
	c.open.Remove(slot.element)
	slot.mu.Lock()
	d := slot.descriptor
	slot.descriptor, slot.element = nil, nil
	slot.mu.Unlock()
	d.release()
}

func (c *fileCache) closeAll() {
	for c.makeRoom() {
	}
}
