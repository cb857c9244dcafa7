package voter

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/zookeeper"
	"odradek/node/view"
)

// OnZooKeeper returns the machine that races for /controller. It mails [Moved] to control.
func OnZooKeeper(settings *config.Server, options zookeeper.Options, control env.Address) env.Program {
	return func(e *env.Env) env.Machine {
		c := &contender{machine: newMachine(e, settings), control: control}
		options.Features = controller.Features()
		c.open = func() (store, error) {
			c.zooKeeper = zookeeper.Open(e, settings, options, c.log)
			return zooKeeperStore{c.zooKeeper}, nil
		}
		return c
	}
}

type contender struct {
	*machine
	zooKeeper *zookeeper.Store
	control   env.Address
	elections int // that control has been told of
}

// Flush implements env.Machine.
func (c *contender) Flush() {
	if seen := c.zooKeeper.Elections(); seen != c.elections {
		c.elections = seen
		c.env.Mail.Send(c.control, Moved{})
	}
	c.machine.Flush()
}

// Contender implements view.Contending.
func (c *contender) Contender() view.Contender {
	if c.zooKeeper == nil {
		return view.Contender{}
	}
	return c.zooKeeper.View()
}

type zooKeeperStore struct{ *zookeeper.Store }

func (zooKeeperStore) Receive(peer.Key, []byte) ([]byte, error) {
	return nil, errors.New("this node is on ZooKeeper, and no voter of a quorum")
}

func (zooKeeperStore) serve(*reign, *controller.Decision, kmsg.Request, bool) kmsg.Response {
	return nil
}

func (zooKeeperStore) roster() []call.Voter { return nil }

func (zooKeeperStore) behind(int16) []kafka.BrokerID { return nil }

func (s zooKeeperStore) elsewhere() *call.Voter {
	if id, address, known := s.Leader(); known {
		return &call.Voter{Node: id, Address: address}
	}
	return nil
}

func (s zooKeeperStore) propose(records []metadata.Record) (metadata.Position, error) {
	return s.Propose(records)
}

func (s zooKeeperStore) watch(r *reign) liveness { return &rollCall{reign: r, store: s.Store} }
