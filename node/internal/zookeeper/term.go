package zookeeper

import (
	"bytes"
	"math"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

const (
	// maxStepBytes leaves a request room for its guards.
	maxStepBytes = 1_000_000
	// writeOverhead is what a write costs on the wire beside its path and data.
	writeOverhead = 48
	// suspiciousLosses is how often one multi may lose its connection before the log asks why.
	suspiciousLosses = 5
)

// A term is one controller epoch that the node has won.
type term struct {
	claim
	loader *loader // until the tree is loaded
	scribe *scribe // from then on
	listed bool    // the roll is current
	roll   *Roll

	decided metadata.Position
	queue   []step // not known to be written
	// batch is how many of those the multi under way holds. It stays the same when it is sent again.
	batch       int
	losses      int // of that multi
	multis      int64
	lastVersion int32 // of /odradek/last_write
}

// A step is writes that go into one multi.
type step struct {
	writes []env.ZnodeWrite
	// records is set on the last step of a decision.
	records  []byte
	position metadata.Position
}

func newTerm(won claim) *term {
	return &term{claim: won, loader: newLoader(), decided: metadata.Position(won.Epoch) << 32}
}

func (s *Store) sizeBytes(st step) (size int) {
	for _, w := range st.writes {
		size += writeOverhead + len(s.settings.ZooKeeper.Chroot) + len(w.Path) + len(w.Data)
	}
	return size
}

// Propose queues a decision, and returns the position that it will have. It needs
// [Store.Leadership]. After a *kafka.Error nothing has changed.
func (s *Store) Propose(records []metadata.Record) (metadata.Position, error) {
	t := s.term
	encoded, err := metadata.Encode(records)
	if err != nil {
		return 0, err
	}
	next, steps, err := t.scribe.transcribe(records)
	if err != nil {
		return 0, err
	}
	for _, st := range steps {
		if size := s.sizeBytes(st); size > maxStepBytes {
			return 0, kafka.PolicyViolation.Errorf("%s would take %d bytes, and ZooKeeper holds at most %d.", st.writes[0].Path, size, maxStepBytes)
		}
	}
	t.decided++
	t.scribe, t.queue = next, append(append(t.queue, steps...), step{records: encoded, position: t.decided})
	return t.decided, nil
}

// govern returns the next request of a term, or nil.
func (s *Store) govern() *request {
	switch t := s.term; {
	case t.loader != nil && t.loader.busy():
		return t.loader.next()
	case !t.listed:
		return s.callRoll()
	case t.loader != nil:
		// A multi without steps proves that nobody else has written since the election.
		t.lastVersion = t.loader.tree[lastWritePath].Version
		return s.multi()
	case len(t.queue) > 0:
		return s.multi()
	case uint32(t.decided) > math.MaxInt32: // long before positions would run into the next epoch's
		s.abdicate()
		return s.next()
	}
	return nil
}

func (t *term) signature() []byte { return marshal(lastWriteZnode{t.Epoch, t.multis}) }

// multi writes as many steps as fit. All that is decided during one shares the next.
func (s *Store) multi() *request {
	t := s.term
	for size := 0; t.losses == 0 && t.batch < len(t.queue); t.batch++ {
		more := s.sizeBytes(t.queue[t.batch])
		if size > 0 && more > 0 && size+more > s.settings.ZooKeeper.MultiBytes {
			break
		}
		size += more
	}
	writes := []env.ZnodeWrite{
		{Op: env.CheckZnode, Path: epochPath, Version: t.EpochVersion},
		{Op: env.SetZnode, Path: lastWritePath, Data: t.signature(), Version: t.lastVersion},
	}
	for _, st := range t.queue[:t.batch] {
		writes = append(writes, st.writes...)
	}
	return write(s.multiEnded, writes...)
}

func (s *Store) multiEnded(o outcome) error {
	switch {
	case o.err == nil:
		return s.landed()
	case !o.unknown() && o.culprit == epochPath:
		s.env.Log.Warn("ZooKeeper has refused a write, as there is a newer controller", "epoch", s.term.Epoch)
		s.abdicate()
	default: // a refusal too may be owed to an earlier copy that has landed late
		s.term.losses++
		s.request = read(func(znodes []env.Znode) error { return s.resolve(o, znodes[0]) }, env.ZnodeRead{Path: lastWritePath})
	}
	return nil
}

// resolve finds out what has become of a multi. One that is not there stays in the queue.
func (s *Store) resolve(o outcome, lastWrite env.Znode) error {
	switch t := s.term; {
	case bytes.Equal(lastWrite.Data, t.signature()):
		return s.landed()
	case o.unknown():
		if t.losses == suspiciousLosses {
			s.env.Log.Warn("one write keeps losing its connection to ZooKeeper; check that jute.maxbuffer is above zookeeper.multi.max.bytes")
		}
		return nil
	case o.culprit == lastWritePath && lastWrite.Exists: // a successor has written since, and hidden the answer
		s.abdicate()
		return nil
	}
	return o.refusal()
}

func (s *Store) landed() error {
	t := s.term
	written := t.queue[:t.batch]
	t.queue, t.batch, t.losses = t.queue[t.batch:], 0, 0
	t.multis++
	t.lastVersion++
	if t.loader != nil {
		return s.takeOver()
	}
	defer clear(written)
	for _, st := range written {
		if st.records != nil {
			if err := s.state.Apply(st.position, st.records); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeOver makes an image of what was loaded, and goes on with what a predecessor was sweeping.
func (s *Store) takeOver() error {
	t := s.term
	self := s.options.Self.ID
	found, err := t.loader.tree.decode(s.settings, metadata.Cluster{ID: s.options.ClusterID, Controller: &self})
	if err != nil {
		return err
	}
	for _, name := range found.strays {
		s.env.Log.Warn("ignoring a topic that was not created through a broker; delete its znodes", "topic", name)
	}
	t.loader, t.queue = nil, found.sweeping
	t.scribe = &scribe{image: found.Finish(t.decided), controller: self, epoch: t.Epoch, shelf: found.shelf, graves: found.graves, strays: found.strays}
	s.state.Reset(t.scribe.image)
	return nil
}
