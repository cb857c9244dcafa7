package zookeeper

import (
	"fmt"
	"math"
	"strconv"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// election is what a session knows of /controller.
type election struct {
	controllerKnown bool
	vacant          bool
	holder          controllerZnode
	heldSince       int64 // the zxid of its creation

	// abdicated is an epoch that it has won, and must not use again.
	abdicated int32
	shyUntil  env.Time // Never, or when it may bid again
}

func (s *Store) readController() *request {
	s.controllerKnown = true
	return read(s.foundController, env.ZnodeRead{Path: controllerPath, Watch: true})
}

func (s *Store) foundController(znodes []env.Znode) (err error) {
	z := znodes[0]
	s.vacant, s.holder = !z.Exists, controllerZnode{}
	if z.Created != s.heldSince {
		s.heldSince, s.term = z.Created, nil
		s.elections++
	}
	if s.vacant {
		return nil
	}
	s.holder, err = unmarshal[controllerZnode](controllerPath, z.Data)
	switch won := s.holder.Own; {
	case err != nil || won.Epoch <= 0:
		return fmt.Errorf("%s is not an Odradek broker's; stop what has made it, or delete it", controllerPath)
	case z.Owner != s.id || s.term != nil:
	case won.Epoch <= s.abdicated:
		// This may hit a successor's znode, which costs only another election.
		s.request = write(s.raceEnded, remove(controllerPath))
	default:
		s.term = newTerm(won)
	}
	return nil
}

// bid makes /controller and raises the epoch in one multi, so each epoch has one winner.
func (s *Store) bid() *request {
	return read(func(znodes []env.Znode) error {
		last, ok := parseNumber[int32](string(znodes[0].Data))
		// An epoch that was lowered by hand would make brokers ignore every controller.
		written, _ := unmarshal[lastWriteZnode](lastWritePath, znodes[1].Data) // it is empty at first
		if last = max(last, written.ControllerEpoch); !ok || last == math.MaxInt32 {
			return fmt.Errorf("%s is damaged: it must be a number, no lower than any before", epochPath)
		}
		self, version := &s.options.Self, znodes[0].Version
		own := claim{self.Address(), last + 1, version + 1}
		s.request = write(s.raceEnded,
			env.ZnodeWrite{Op: env.CreateEphemeral, Path: controllerPath, Data: marshal(controllerZnode{2, self.ID, s.env.Clock.WallMs(), -1, own})},
			env.ZnodeWrite{Op: env.SetZnode, Path: epochPath, Data: []byte(strconv.Itoa(int(own.Epoch))), Version: version},
		)
		return nil
	}, env.ZnodeRead{Path: epochPath}, env.ZnodeRead{Path: lastWritePath})
}

// raceEnded goes by the znode and not by the reply, which may have been lost.
func (s *Store) raceEnded(o outcome) error {
	s.controllerKnown = false
	return o.raced(env.ErrZnodeExists, env.ErrBadVersion, env.ErrNoZnode)
}

// abdicate ends the term, and gives up /controller if it still has that.
func (s *Store) abdicate() {
	s.abdicated, s.term, s.controllerKnown = s.term.Epoch, nil, false
}

// Leadership is ok from when the node has loaded the tree until it hears of its
// deposition. That may be late, but ZooKeeper refuses what it decides meanwhile.
func (s *Store) Leadership() (epoch uint64, ok bool) {
	if s.term == nil {
		return 0, false
	}
	return uint64(s.term.Epoch), s.term.scribe != nil && s.term.roll != nil
}

// Leader returns the controller, if that is known to be another node.
func (s *Store) Leader() (id kafka.BrokerID, address string, ok bool) {
	address = s.holder.Own.Address
	return s.holder.Broker, address, address != "" && address != s.options.Self.Address()
}

// Elections rises whenever the controller may have changed.
func (s *Store) Elections() int { return s.elections }
