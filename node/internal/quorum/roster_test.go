package quorum

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"odradek/node/internal/kafka"
)

// recruit adds a computer whose list has the present voters and itself.
func (w *world) recruit(present []*voter) (*voter, Voter) {
	self := Voter{Node: kafka.BrokerID(len(w.voters)), Address: fmt.Sprintf("host%d:9093", len(w.voters))}
	list := []Voter{self}
	for _, v := range present {
		list = append(list, Voter{Node: v.options.Node, Address: v.name + ":9093"})
	}
	return w.add(Options{Dir: metadataDir, Node: self.Node, Voters: list}), self
}

// ask puts a change to the leader, if there is one.
func (w *world) ask(change func(*Quorum) error) (refusal *kafka.Error) {
	if leader := w.leader(); leader != nil {
		leader.life.step(func() error {
			err := change(leader.life.Quorum)
			if refusal, _ = errors.AsType[*kafka.Error](err); refusal != nil {
				return nil
			}
			return err
		})
	}
	return refusal
}

// consistsOf reports whether these, and no others, know themselves to be the members.
func (w *world) consistsOf(voters []*voter) bool {
	return slices.Contains(voters, w.leader()) && !slices.ContainsFunc(voters, func(v *voter) bool {
		return v.life == nil || len(v.life.members.GetVoters()) != len(voters) || len(v.life.members.GetLearners()) > 0 || len(v.life.decisions) != len(w.decisions) ||
			slices.ContainsFunc(voters, func(other *voter) bool { return other.life == nil || !v.life.votes(other.life.store.id) })
	})
}

// insist repeats a change, with faults at first, until the quorum has become what is wanted.
func (w *world) insist(wanted, running []*voter, change func(*Quorum) error) {
	for round := 0; !w.consistsOf(wanted); round++ {
		if round > 300 {
			w.fatalf("the voters have not changed")
		}
		_ = w.ask(change)
		w.run(w.upTo(time.Millisecond << w.random.IntN(10)))
		switch v := running[w.random.IntN(len(running))]; {
		case round > 20 || w.random.IntN(3) == 0:
			clear(w.cut)
			for _, v := range running {
				v.start()
			}
		case w.random.IntN(3) == 0:
			v.cutPower()
		case w.random.IntN(2) == 0:
			w.isolate(v)
		case w.leader() != nil:
			w.leader().propose()
		}
	}
	clear(w.cut)
}

func TestVotersAreAddedAndRemovedThroughFaults(t *testing.T) {
	eachSeed(func(seed uint64) {
		w := newWorld(t, seed, []int{3, 1}[seed%2]).startAll()
		w.settle(5 * time.Second)
		voters := slices.Clone(w.voters)
		for range 8 {
			if len(voters) == 1 || len(voters) < 5 && w.random.IntN(2) == 0 {
				recruit, listed := w.recruit(voters)
				voters = append(voters, recruit)
				w.insist(voters, voters, func(q *Quorum) error { return q.Add(listed) })
				continue
			}
			gone := voters[w.random.IntN(len(voters))]
			left := slices.DeleteFunc(slices.Clone(voters), func(v *voter) bool { return v == gone })
			w.insist(left, voters, func(q *Quorum) error { return q.Remove(gone.options.Node) })
			voters = left
			gone.kill()
		}
		for _, v := range voters {
			v.cutPower()
			v.start()
		}
		w.await("the same voters after a power cut", 20*time.Second, func() bool { return w.consistsOf(voters) })
		w.commit()
	})
}

func TestADeadVoterIsReplacedButNoLiveOneThatTheMajorityNeeds(t *testing.T) {
	w := newWorld(t, 1, 3).startAll()
	w.settle(5 * time.Second)
	dead, alive := w.followers()[0], []*voter{w.leader(), w.followers()[1]}
	dead.kill()
	w.run(time.Second)
	for want, change := range map[kafka.Code]func(*Quorum) error{
		kafka.InvalidRequest: func(q *Quorum) error { return q.Remove(alive[1].options.Node) },
		kafka.VoterNotFound:  func(q *Quorum) error { return q.Remove(9) },
		kafka.DuplicateVoter: func(q *Quorum) error { return q.Add(Voter{Node: dead.options.Node, Address: "elsewhere:1"}) },
	} {
		if refusal := w.ask(change); refusal == nil || refusal.Code != want {
			t.Errorf("got %v, want %v", refusal, want)
		}
	}
	w.insist(alive, alive, func(q *Quorum) error { return q.Remove(dead.options.Node) })
	recruit, listed := w.recruit(alive)
	alive = append(alive, recruit)
	w.insist(alive, alive, func(q *Quorum) error { return q.Add(listed) })
}

func TestAnotherClustersVoterIsAddedInVainAndCanBeRemoved(t *testing.T) {
	w := newWorld(t, 1, 1).startAll()
	own := w.settle(5 * time.Second)
	stranger, listed := w.recruit(nil)
	w.mayDiffer, w.leaders = true, map[uint64]uint64{}
	stranger.start()
	for _, change := range []func(*Quorum) error{
		func(q *Quorum) error { return q.Add(listed) }, func(q *Quorum) error { return q.Remove(listed.Node) },
	} {
		own.life.step(func() error { return change(own.life.Quorum) })
		if w.run(5 * time.Second); own.life == nil || len(own.life.members.GetVoters()) != 1 {
			t.Fatalf("it has halted with %v, or given the stranger a vote", own.halted)
		}
	}
}
