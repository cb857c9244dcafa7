package avroschema

const (
	// endless is where weights stop, so that their products do not overflow.
	endless = 1 << 30
	// maxEmptyItems is how many items that take no bytes the library lets an array have.
	maxEmptyItems = 4 << 10
	valueOverhead = 24
)

// MaxJSONBytes bounds what data of a size decodes to. A null takes no
// bytes and a record none of its own, so a small schema can make much of nothing.
func (s *Schema) MaxJSONBytes(size int) int64 {
	g := &growth{heft: map[*node]heft{}, perByte: valueOverhead}
	once := g.weigh(s.root).bytes
	for len(g.optional) > 0 {
		n := g.optional[0]
		g.optional = g.optional[1:]
		for _, branch := range n.branches {
			g.perByte = max(g.perByte, g.weigh(branch).bytes+int64(len(branch.name)))
		}
		if n.items != nil {
			item := g.weigh(n.items)
			if item.empty && n.kind == "array" {
				item.bytes = min(item.bytes*maxEmptyItems, endless)
			}
			g.perByte = max(g.perByte, item.bytes)
		}
	}
	return once + g.perByte*int64(min(size, endless))
}

type growth struct {
	heft     map[*node]heft
	optional []*node // unions, arrays and maps, each of whose contents takes a byte or more
	perByte  int64
}

// A heft is what a type comes to without those contents.
type heft struct {
	bytes int64
	empty bool // it takes no byte of the data
}

func (g *growth) weigh(n *node) heft {
	if h, known := g.heft[n]; known {
		return h
	}
	g.heft[n] = heft{bytes: endless} // as a record is that must hold itself
	h := heft{valueOverhead, n.kind == "null" || n.kind == "record" || n.kind == "fixed" && n.size == 0}
	for _, symbol := range n.symbols {
		h.bytes = max(h.bytes, int64(len(symbol)))
	}
	for _, f := range n.fields {
		of := g.weigh(f.of)
		h = heft{min(h.bytes+int64(len(f.name))+of.bytes, endless), h.empty && of.empty}
	}
	if n.items != nil || n.branches != nil {
		g.optional = append(g.optional, n)
	}
	g.heft[n] = h
	return h
}
