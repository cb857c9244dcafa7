package disksim

import (
	"bytes"
	"maps"
	"path"
	"slices"
)

const sectorBytes = 512

// Damage is what a power cut did, by absolute path.
type Damage struct {
	// Dropped are the files that went back to their synced state.
	Dropped []string
	// Torn are the files that were left neither as synced nor as cached.
	Torn []string
	// Unlinked are the directories that lost a creation, a rename or a removal.
	Unlinked []string
}

// PowerCut ends the process and empties the page cache. Each file and directory
// keeps a random part of what was done to it since its last sync, independently
// of all others. What is left is durable.
func (d *Disk) PowerCut() Damage {
	d.Crash()
	var damage Damage
	d.cutPower("/", d.root, &damage)
	return damage
}

func (d *Disk) cutPower(name string, n *inode, damage *Damage) {
	if n.isDir() {
		if d.keepSomeLinks(n) {
			damage.Unlinked = append(damage.Unlinked, name)
		}
		n.entries, n.links = maps.Clone(n.durableEntries), nil
		for _, child := range n.names() {
			d.cutPower(path.Join(name, child), n.entries[child], damage)
		}
		return
	}
	left := d.keepSomeWrites(n)
	switch {
	case bytes.Equal(left, n.cached):
	case bytes.Equal(left, n.durable):
		damage.Dropped = append(damage.Dropped, name)
	default:
		damage.Torn = append(damage.Torn, name)
	}
	n.cached, n.durable, n.writes = left, slices.Clone(left), nil
}

// keepSomeLinks makes some of a directory's journal durable, and reports whether
// any was lost. Only changes to the same name are sure to land in order.
func (d *Disk) keepSomeLinks(n *inode) (lost bool) {
	if len(n.links) == 0 {
		return false
	}
	lossInFour := d.random.IntN(5)
	stuck := map[string]bool{}
	for _, l := range n.links {
		if !stuck[l.from] && !stuck[l.to] && d.random.IntN(4) >= lossInFour {
			l.apply(n.durableEntries)
			continue
		}
		lost, stuck[l.from], stuck[l.to] = true, true, true
		delete(stuck, "")
	}
	return lost
}

// keepSomeWrites returns what a file holds after the cut.
func (d *Disk) keepSomeWrites(n *inode) []byte {
	left := slices.Clone(n.durable)
	if len(n.writes) == 0 {
		return left
	}
	switch d.random.IntN(6) {
	case 0:
		return left
	case 1:
		return replay(left, n.writes)
	case 2, 3:
		// Write-back went in order, and stopped at some byte.
		whole := d.random.IntN(len(n.writes))
		left = replay(left, n.writes[:whole])
		if torn := n.writes[whole]; len(torn.bytes) > 1 {
			torn.bytes = torn.bytes[:1+d.random.IntN(len(torn.bytes)-1)]
			left = torn.apply(left)
		}
		return left
	default:
		return d.shuffleSectors(left, n.writes)
	}
}

// shuffleSectors is write-back in no order: the size, and each sector, are as
// they were at some moment since the last sync. A sector that the file did not
// have at its moment reads as zeros.
func (d *Disk) shuffleSectors(content []byte, writes []write) []byte {
	moment := func() int {
		if d.random.IntN(2) == 0 {
			return len(writes)
		}
		return d.random.IntN(len(writes) + 1)
	}
	size := len(content)
	for _, w := range writes[:moment()] {
		size = w.sizeAfter(size)
	}
	sectorsAt := make([][]int, len(writes)+1)
	for start := 0; start < size; start += sectorBytes {
		at := moment()
		sectorsAt[at] = append(sectorsAt[at], start)
	}
	left := make([]byte, size)
	for at, starts := range sectorsAt {
		if at > 0 {
			content = writes[at-1].apply(content)
		}
		for _, start := range starts {
			copy(left[start:min(start+sectorBytes, size)], content[min(start, len(content)):])
		}
	}
	return left
}

func replay(content []byte, writes []write) []byte {
	for _, w := range writes {
		content = w.apply(content)
	}
	return content
}
