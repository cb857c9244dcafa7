package disksim

import (
	"maps"
	"slices"
	"strings"
)

// An inode is a file or a directory. Applying its journal to its durable state
// gives its cached state, unless a sync has failed.
type inode struct {
	cached      []byte
	durable     []byte
	writes      []write
	truncations int // a pin is good while this stays the same

	entries        map[string]*inode // nil for a file
	durableEntries map[string]*inode
	links          []link
}

// A write is an unsynced change to a file. Without bytes, it is a truncation to position.
type write struct {
	change   uint64
	position int
	bytes    []byte
}

// A link is an unsynced change to a directory: the name from goes and the name
// to comes, in one step. A creation has no from, and a removal no to.
type link struct {
	change   uint64
	from, to string
	node     *inode
}

func newDirectory() *inode {
	return &inode{entries: map[string]*inode{}, durableEntries: map[string]*inode{}}
}

func (n *inode) isDir() bool { return n.entries != nil }

func (n *inode) names() []string { return slices.Sorted(maps.Keys(n.entries)) }

// walk visits a tree in the order of its names, children before their parent.
func (n *inode) walk(name string, visit func(string, *inode)) {
	if n.isDir() {
		for _, child := range n.names() {
			n.entries[child].walk(strings.TrimSuffix(name, "/")+"/"+child, visit)
		}
	}
	visit(name, n)
}

func (n *inode) write(w write) {
	n.cached = w.apply(n.cached)
	n.writes = append(n.writes, w)
}

func (n *inode) truncate(change uint64, size int) {
	n.truncations++
	n.write(write{change: change, position: size})
}

func (n *inode) relink(l link) {
	l.apply(n.entries)
	n.links = append(n.links, l)
}

// sync makes the changes up to the given one durable.
func (n *inode) sync(upTo uint64) {
	for _, w := range n.takeWrites(upTo) {
		n.durable = w.apply(n.durable)
	}
	for len(n.links) > 0 && n.links[0].change <= upTo {
		n.links[0].apply(n.durableEntries)
		n.links = n.links[1:]
	}
}

func (n *inode) takeWrites(upTo uint64) []write {
	count := slices.IndexFunc(n.writes, func(w write) bool { return w.change > upTo })
	if count < 0 {
		count = len(n.writes)
	}
	taken := n.writes[:count]
	n.writes = n.writes[count:]
	return taken
}

func (w write) apply(content []byte) []byte {
	if w.position == len(content) {
		return append(reserve(content, len(content)+len(w.bytes)), w.bytes...)
	}
	content = resize(content, w.sizeAfter(len(content)))
	copy(content[w.position:], w.bytes)
	return content
}

func (w write) sizeAfter(size int) int {
	if len(w.bytes) == 0 {
		return w.position
	}
	return max(size, w.position+len(w.bytes))
}

func (l link) apply(entries map[string]*inode) {
	delete(entries, l.from)
	if l.to != "" {
		entries[l.to] = l.node
	}
}

func resize(content []byte, size int) []byte {
	if size <= len(content) {
		return content[:size]
	}
	return append(reserve(content, size), make([]byte, size-len(content))...)
}

// reserve doubles the room of a file that outgrows it, where append would add a quarter.
func reserve(content []byte, size int) []byte {
	if len(content) == 0 || size <= cap(content) {
		return content
	}
	return slices.Grow(content, size)
}
