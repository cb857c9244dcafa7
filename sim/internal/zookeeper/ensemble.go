package zookeeper

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"odradek/checker"
	"odradek/node/env"
	"odradek/sim/internal/world"
)

const (
	// Port is where the servers listen.
	Port     = 2181
	peerPort = 2888

	// The bounds of a session's timeout, and how long a server goes on without its peers.
	leastTicks, mostTicks, syncTicks = 2, 20, 3
)

// Options describe an ensemble.
type Options struct {
	Servers int
	Tick    time.Duration
	// Lag is the longest that a follower takes to apply what is committed.
	Lag time.Duration
}

// An Ensemble is the servers, and all their clients.
type Ensemble struct {
	Options
	// OnCommit, if set, sees each entry of the log when Tree has it.
	OnCommit func(*Commit)
	// Tree is what is committed.
	Tree *Tree
	// Traps wait for writes.
	Traps []Trap

	world    *world.World
	random   *rand.Rand
	servers  []*server
	leader   *server // or nil
	refusing bool

	log       []*Commit // by zxid, from 1
	leases    []*lease
	proposals []proposal // that wait for a link or a majority

	clients []*session
	history []*checker.Multi
	clock   checker.Time
}

func hostName(number int) string { return "zk" + strconv.Itoa(number) }

// Addresses lists the servers of an ensemble of some size.
func Addresses(servers int) (addresses []string) {
	for i := range servers {
		addresses = append(addresses, hostName(i+1)+":"+strconv.Itoa(Port))
	}
	return addresses
}

// New gives a world an ensemble that has a leader and an empty tree.
func New(w *world.World, seed uint64, options Options) *Ensemble {
	e := &Ensemble{Options: options, Tree: newTree(), world: w, random: world.Random(seed, "zookeeper")}
	for i, address := range Addresses(options.Servers) {
		name := hostName(i + 1)
		e.servers = append(e.servers, &server{ensemble: e, name: name, address: address, host: w.Network().AddHost(name, e.random), tree: newTree()})
	}
	w.ZooKeeper = func(l world.Library) env.ZooKeeper { return library{e, l} }
	e.tick()
	return e
}

// tick is when servers notice who is there, and sessions expire.
func (e *Ensemble) tick() {
	e.world.After(e.Tick, e.tick)
	if e.leader == nil {
		e.elect()
	}
	if e.leader != nil {
		e.muster()
	}
	e.commitProposals()
	e.clients = slices.DeleteFunc(e.clients, func(s *session) bool { return s.ended || !s.library.Alive() })
	if !e.Quorate() {
		return
	}
	for _, l := range slices.Clone(e.leases) {
		if l.deadline <= e.world.Now() {
			e.endSession(l, true)
		}
	}
}

func (e *Ensemble) elect() {
	candidates := slices.DeleteFunc(slices.Clone(e.servers), func(s *server) bool { return !e.majority(s.linkedWith) })
	if len(candidates) == 0 {
		return
	}
	e.leader = candidates[e.random.IntN(len(candidates))]
	e.world.Tracef(e.leader.name, "leads")
	for _, l := range e.leases {
		l.touch(e.world.Now())
	}
	// The new leader's log has some of what its predecessor had proposed.
	orphans := e.proposals[:e.random.IntN(len(e.proposals)+1)]
	e.proposals = nil
	for _, p := range orphans {
		p.commit()
	}
}

// muster lets the servers join or leave the leader, which resigns without a majority.
func (e *Ensemble) muster() {
	for _, s := range e.servers {
		switch {
		case s.linkedWith(e.leader):
			if !s.serving || s.silentTicks > 0 {
				s.apply(e.zxid())
			}
			s.serving, s.silentTicks = true, 0
		case s.serving:
			if s.silentTicks++; s.silentTicks > syncTicks {
				s.leave()
			}
		}
	}
	if !e.majority(func(s *server) bool { return s.serving }) {
		e.resign()
	}
}

func (e *Ensemble) resign() {
	e.world.Tracef(e.leader.name, "leads no more")
	e.leader = nil
	for _, s := range e.servers {
		s.leave()
	}
}

func (e *Ensemble) majority(counts func(*server) bool) bool {
	count := 0
	for _, s := range e.servers {
		if counts(s) {
			count++
		}
	}
	return count > len(e.servers)/2
}

// Quorate reports whether a write could be committed now.
func (e *Ensemble) Quorate() bool { return e.majority((*server).following) }
