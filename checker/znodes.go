package checker

import (
	"maps"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// A Multi is a request to ZooKeeper whose writes take effect in order, all or none.
type Multi struct {
	Session      int64
	Call, Return Time
	Writes       []ZnodeWrite
	// Outcome is Acknowledged, Failed or Unknown.
	Outcome Outcome
	// Landed says of an Unknown multi that ZooKeeper's log has it. Others are left out.
	Landed bool
	// Culprit is the index of the write that Failed, and Refusal the reason.
	Culprit int
	Refusal Refusal
}

// A ZnodeWrite is a part of a [Multi]. Unless it creates the znode, that must have the Version, or any for -1.
type ZnodeWrite struct {
	Op      ZnodeOp
	Path    string
	Version int32
}

// ZnodeOp says what a [ZnodeWrite] does.
type ZnodeOp uint8

// The writes.
const (
	CreateZnode ZnodeOp = iota + 1
	CreateEphemeral
	SetZnode
	DeleteZnode
	CheckZnode
	// ReapZnode is the deletion of an ephemeral znode at the end of the multi's session.
	ReapZnode
)

// A Refusal is what ZooKeeper has said of a znode.
type Refusal uint8

// The refusals. Those that are about other znodes, such as a missing parent, are OtherRefusal.
const (
	OtherRefusal Refusal = iota + 1
	NoZnode
	ZnodeExists
	BadVersion
)

type znodeState struct {
	exists  bool
	version int32
	owner   int64
}

// write returns the next state, or why there is none.
func (s znodeState) write(w ZnodeWrite, session int64) (znodeState, Refusal) {
	creates := w.Op == CreateZnode || w.Op == CreateEphemeral
	switch {
	case creates && s.exists:
		return s, ZnodeExists
	case w.Op == CreateZnode:
		return znodeState{exists: true}, 0
	case creates:
		return znodeState{exists: true, owner: session}, 0
	case !s.exists, w.Op == ReapZnode && s.owner != session:
		return s, NoZnode
	case w.Version != -1 && w.Version != s.version:
		return s, BadVersion
	case w.Op == SetZnode:
		s.version++
	case w.Op != CheckZnode:
		s = znodeState{}
	}
	return s, 0
}

// A projection is what a multi has to do with one path.
type projection struct {
	session int64
	writes  []ZnodeWrite
	refusal Refusal // of the last write, or 0
}

func stepZnode(p *projection, before znodeState) (ok bool, s znodeState) {
	s = before
	for i, w := range p.writes {
		var refusal Refusal
		if s, refusal = s.write(w, p.session); refusal != 0 {
			return refusal == p.refusal && i == len(p.writes)-1, before
		}
	}
	return p.refusal == 0, s
}

// project adds a multi to the history of each path that it tells of: all if it took effect, and else the culprit's.
func (m *Multi) project(byPath map[string][]porcupine.Operation) {
	writes, returned, refusal := m.Writes, int64(m.Return), Refusal(0)
	switch {
	case m.Outcome == Unknown && !m.Landed, m.Outcome == Failed && m.Refusal == OtherRefusal:
		return
	case m.Outcome == Unknown:
		returned = math.MaxInt64
	case m.Outcome == Failed:
		refusal = m.Refusal
		writes = slices.DeleteFunc(slices.Clone(writes[:m.Culprit+1]), func(w ZnodeWrite) bool { return w.Path != m.Writes[m.Culprit].Path })
	}
	projections := map[string]*projection{}
	for _, w := range writes {
		p := projections[w.Path]
		if p == nil {
			p = &projection{session: m.Session, refusal: refusal}
			projections[w.Path] = p
			byPath[w.Path] = append(byPath[w.Path], porcupine.Operation{Input: p, Call: int64(m.Call), Return: returned})
		}
		p.writes = append(p.writes, w)
	}
}

// checkZnodes searches each path's writes for an order. Every path starts without a znode.
func checkZnodes(multis []Multi, s searcher) []Violation {
	var f findings
	byPath := map[string][]porcupine.Operation{}
	for i := range multis {
		if m := &multis[i]; m.Outcome == Failed && (m.Culprit < 0 || m.Culprit >= len(m.Writes) || m.Refusal == 0) {
			f.report(BadHistory, "a multi of session %d has failed, but lacks a culprit or a refusal", m.Session)
		} else {
			m.project(byPath)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		switch ok, decided := linearize(s, "the znode "+path, byPath[path], znodeState{}, stepZnode); {
		case !decided:
			f.report(Undecided, "the search gave up on the writes to the znode %s", path)
		case !ok:
			f.report(NotLinearizable, "no order explains the answers to the writes to the znode %s", path)
		}
	}
	return f.violations
}
