package voter

import (
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quorum"
	"odradek/node/internal/space"
	"odradek/node/view"
)

// OnRaft returns the machine of a member of the quorum. The options say where its
// files are, and whose.
func OnRaft(settings *config.Server, options quorum.Options) env.Program {
	return func(e *env.Env) env.Machine {
		m := &member{machine: newMachine(e, settings)}
		options.Node = kafka.BrokerID(settings.NodeID)
		options.ElectionTimeout, options.SnapshotBytes = settings.Cluster.ElectionTimeout, settings.Cluster.SnapshotBytes
		for _, v := range m.voters() {
			options.Voters = append(options.Voters, quorum.Voter(v))
		}
		m.open = func() (_ store, err error) {
			m.quorum, err = quorum.Open(space.Cushion(e, settings), options, m.log)
			return raftStore{m.quorum, options.Node}, err
		}
		return m
	}
}

func (m *machine) voters() (voters []call.Voter) {
	for _, v := range m.settings.Voters {
		voters = append(voters, call.Voter{Node: kafka.BrokerID(v.ID), Address: v.Address})
	}
	return voters
}

type member struct {
	*machine
	quorum *quorum.Quorum // nil until it is open
}

// Voter implements view.Voting.
func (m *member) Voter() view.Voter {
	if m.quorum == nil {
		return view.Voter{}
	}
	return m.quorum.View()
}

type raftStore struct {
	*quorum.Quorum
	self kafka.BrokerID
}

func (s raftStore) elsewhere() *call.Voter {
	if leader, known := s.Leader(); known && leader.Node != s.self {
		return (*call.Voter)(&leader)
	}
	return nil
}

func (s raftStore) propose(records []metadata.Record) (metadata.Position, error) {
	data, err := metadata.Encode(records)
	if err != nil {
		return 0, err
	}
	return s.Propose(data)
}

func (s raftStore) watch(r *reign) liveness { return newHeartbeats(r, s.Quorum) }
