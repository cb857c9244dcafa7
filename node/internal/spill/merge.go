package spill

import "container/heap"

// A merger reads several runs as one.
type merger struct {
	file    *runFile
	cursors cursors
	last    Item // with its own copy of the key
}

// merge takes up to so many runs off the file's list.
func (f *runFile) merge(ways int) (*merger, error) {
	m, n := &merger{file: f}, min(ways, len(f.runs))
	for _, r := range f.runs[:n] {
		c := &cursor{run: r}
		if _, err := f.advance(c); err != nil { // no run is empty
			return nil, err
		}
		m.cursors = append(m.cursors, c)
	}
	f.runs = f.runs[n:]
	heap.Init(&m.cursors)
	return m, nil
}

func (m *merger) next() (item Item, ok bool, err error) {
	if len(m.cursors) == 0 {
		return item, false, nil
	}
	first := m.cursors[0]
	m.last = Item{first.Rank, append(m.last.Key[:0], first.Key...), first.Offset}
	for len(m.cursors) > 0 && m.cursors[0].sameKey(&m.last) {
		switch more, err := m.file.advance(m.cursors[0]); {
		case err != nil:
			return item, false, err
		case more:
			heap.Fix(&m.cursors, 0)
		default:
			heap.Pop(&m.cursors)
		}
	}
	return m.last, true, nil
}

// cursors is a heap, by the items that they are at.
type cursors []*cursor

func (c cursors) Len() int           { return len(c) }
func (c cursors) Less(i, j int) bool { return c[i].compare(&c[j].Item) < 0 }
func (c cursors) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)        { *c = append(*c, x.(*cursor)) }

func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
