package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"odradek/node/config"
	"odradek/sim/internal/zookeeper"
)

const (
	maxServers = 5
	// serverIDs is where the ids of ZooKeeper's servers begin, which targets share with nodes.
	serverIDs = 100
)

// ZooKeeper is the ensemble that holds the metadata. A cluster on Raft has no servers.
type ZooKeeper struct {
	zookeeper.Options
	Chroot string
}

func defaultZooKeeper() ZooKeeper {
	return ZooKeeper{Options: zookeeper.Options{Servers: 3, Tick: 500 * time.Millisecond, Lag: 5 * time.Millisecond}}
}

func (z *ZooKeeper) fields() []field {
	return []field{
		choice("servers", &z.Servers, 1, 3, maxServers), duration("tick", &z.Tick, 10*time.Millisecond, time.Minute),
		duration("lag", &z.Lag, 0, time.Minute), word("chroot", &z.Chroot),
	}
}

// OnZooKeeper reports whether the metadata is there, and not in a quorum of nodes.
func (p *Plan) OnZooKeeper() bool { return p.ZooKeeper.Servers > 0 }

// ServerID is how a resolved target names a server of ZooKeeper.
func ServerID(number int32) int32 { return serverIDs + number }

// ServerNumber is ok for an id that is not a node's.
func ServerNumber(id int32) (number int32, ok bool) { return id - serverIDs, id > serverIDs }

func (p *Plan) zooKeeperWiring() []config.Property {
	return []config.Property{
		{Key: "listeners", Value: "PLAINTEXT://:" + strconv.Itoa(ClientPortNumber)},
		{Key: "zookeeper.connect", Value: strings.Join(zookeeper.Addresses(p.ZooKeeper.Servers), ",") + p.ZooKeeper.Chroot},
	}
}

func (t Target) namesServers() bool {
	return t.Who == Servers || t.Who == Ensemble || t.Who == EnsembleLeader
}

func (p *Plan) checkZooKeeperStep(s *Step) error {
	needsIt := s.Target.namesServers() || s.Peer.namesServers() || s.Port == ZooKeeperPort || slices.Contains(sessionFaults(), s.Kind)
	switch {
	case needsIt && !p.OnZooKeeper():
		return errors.New(`there is no line "zookeeper" above this one`)
	case s.Target.namesServers() && (s.On != "" || !slices.Contains([]Kind{Crash, Start, Heal, Wait, Isolate, BlackHole, Partition, Slow}, s.Kind)):
		return errors.New("a server of ZooKeeper has no disk calls, and takes only crash, start, heal and the faults of links")
	case s.Kind == Depose && s.Target.Who != Nobody:
		return errors.New("depose takes no target")
	}
	for _, t := range []Target{s.Target, s.Peer} {
		if t.Who == Servers && int(slices.Max(t.Nodes)) > p.ZooKeeper.Servers {
			return fmt.Errorf("the ensemble has no server %d", slices.Max(t.Nodes))
		}
	}
	return nil
}
