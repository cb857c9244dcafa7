package streams

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.uber.org/multierr"
)

// maxStores keeps what a task commits about its stores within offset.metadata.max.bytes.
const maxStores = 128

// An internal topic's name has the application's id, an operator's name and a suffix, in 249 characters.
var (
	nameShape  = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,110}$`)
	topicShape = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
)

// A Builder gathers a topology. Its mistakes are reported together, by [Builder.Build].
//
// An operator that has state takes a name, which names its topics. So a topology
// can gain and lose operators between releases, and the others keep their state.
type Builder struct {
	parts    []*part
	sources  []*source
	stores   []*storePlan
	sinks    []string
	names    []string
	serial   int // of the last operator that holds records back
	problems error
	built    bool
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return &Builder{} }

// A part is the operators that hand records to each other within a task: Kafka's sub-topology.
type part struct {
	builder *Builder
	merged  *part // that it has become one with, or nil

	// Build sets the rest, where merged is nil.
	number  int
	sources []*source
	stores  []*storePlan
}

func (b *Builder) newPart() *part {
	b.parts = append(b.parts, &part{builder: b})
	return b.parts[len(b.parts)-1]
}

func (p *part) whole() *part {
	for p.merged != nil {
		p = p.merged
	}
	return p
}

func (p *part) unite(other *part) {
	if p.builder != other.builder {
		p.builder.refuse("a stream, table or store of another builder is used")
	} else if a, b := p.whole(), other.whole(); a != b {
		b.merged = a
	}
}

// A source is a topic that a part reads.
type source struct {
	part  *part
	name  string // of the topic, or of the operator that repartitions
	table bool   // so it is read from its start, and wins a tie
	open  func(*task) reader

	// For a repartition topic:
	writer     *part
	partitions int32 // or 0, for as many as its neighbours have
}

func (s *source) topic(application string) string {
	if s.writer == nil {
		return s.name
	}
	return application + "-" + s.name + "-repartition"
}

// A storePlan is a store, of which each task of its part has a partition.
type storePlan struct {
	part *part
	name string
}

func (s *storePlan) topic(application string) string {
	return application + "-" + s.name + "-changelog"
}

func (p *part) newStore(name string) *storePlan {
	b := p.builder
	b.stores = append(b.stores, &storePlan{p, name})
	return b.stores[len(b.stores)-1]
}

func (b *Builder) refuse(format string, args ...any) {
	if problem := fmt.Errorf(format, args...); !slices.ContainsFunc(multierr.Errors(b.problems), func(known error) bool { return known.Error() == problem.Error() }) {
		b.problems = multierr.Append(b.problems, problem)
	}
}

// claim takes an operator's name.
func (b *Builder) claim(name string) {
	switch {
	case !nameShape.MatchString(name):
		b.refuse("the name %q must be 1 to 110 letters, digits, dots, dashes and underscores", name)
	case slices.Contains(b.names, name):
		b.refuse("the name %q is given to two operators", name)
	}
	b.names = append(b.names, name)
}

func (b *Builder) checkTopic(name string) {
	if !topicShape.MatchString(name) {
		b.refuse("the topic name %q must be 1 to 249 letters, digits, dots, dashes and underscores", name)
	}
}

// mustBeOpen guards a topology that instances may be running.
func (b *Builder) mustBeOpen() {
	if b.built {
		panic("streams: an operator is added after Build")
	}
}

// A Topology is what a builder has gathered. It does not change, and any number of instances may share it.
type Topology struct {
	parts   []*part
	sources []*source // in the order of their making
	stores  []*storePlan
	sinks   []string
}

// Build returns the topology, or all that is wrong with it. Nothing may be added afterwards.
func (b *Builder) Build() (*Topology, error) {
	if b.built {
		return nil, errors.New("the builder has been used")
	}
	b.built = true
	t := &Topology{sources: b.sources, stores: b.stores, sinks: slices.Compact(slices.Sorted(slices.Values(b.sinks)))}
	for _, s := range b.sources {
		p := s.part.whole()
		if p.sources == nil {
			p.number, t.parts = len(t.parts), append(t.parts, p)
		}
		if slices.ContainsFunc(b.sources, func(o *source) bool { return o != s && o.name == s.name && (o.writer == nil) == (s.writer == nil) }) {
			b.refuse("%q is read twice; read it once, and use that stream or table in both places", s.name)
		}
		p.sources = append(p.sources, s)
	}
	for _, s := range b.stores {
		p := s.part.whole()
		switch p.stores = append(p.stores, s); {
		case p.sources == nil:
			b.refuse("the store %q is given to no processor", s.name)
		case len(p.stores) == maxStores+1:
			b.refuse("more than %d stores hang together, from %q on", maxStores, s.name)
		case slices.ContainsFunc(b.stores, func(o *storePlan) bool { return o != s && o.name == s.name }):
			b.refuse("two stores would be named %q", s.name)
		}
	}
	for _, p := range t.parts {
		slices.SortStableFunc(p.sources, func(a, b *source) int { return cmp.Compare(rank(a), rank(b)) })
	}
	if len(b.sources) == 0 {
		b.refuse("the topology reads no topic")
	}
	if b.problems != nil {
		return nil, b.problems
	}
	return t, nil
}

func rank(s *source) int {
	if s.table {
		return 0
	}
	return 1
}
