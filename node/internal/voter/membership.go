package voter

import (
	"cmp"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quorum"
)

func (s raftStore) roster() (voters []call.Voter) {
	if !s.Changed() {
		return nil
	}
	for _, v := range s.Voters() {
		voters = append(voters, call.Voter(v))
	}
	return voters
}

func (s raftStore) behind(level int16) []kafka.BrokerID { return s.Behind(level) }

// addVoter ignores the directory's id, as a voter's identity is learned at its address.
func (s raftStore) addVoter(r *reign, d *controller.Decision, req *kmsg.AddRaftVoterRequest, repeated bool) *kmsg.AddRaftVoterResponse {
	resp := kmsg.NewPtrAddRaftVoterResponse()
	resp.ErrorCode, resp.ErrorMessage = s.change(d, req.ClusterID, func() error {
		i := slices.IndexFunc(req.Listeners, func(l kmsg.AddRaftVoterRequestListener) bool {
			return l.Name == r.listenerName() || len(req.Listeners) == 1
		})
		if i < 0 || req.VoterID < 0 || req.Listeners[i].Port == 0 || req.Listeners[i].Host == "" || len(req.Listeners[i].Host) > 255 {
			return kafka.InvalidRequest.Errorf("A voter needs an id, and the host and port of its listener %s.", r.listenerName())
		}
		v := quorum.Voter{Node: kafka.BrokerID(req.VoterID), Address: config.JoinAddress(req.Listeners[i].Host, int(req.Listeners[i].Port))}
		if repeated && slices.Contains(s.Voters(), v) {
			return nil
		}
		return s.Add(v)
	})
	return resp
}

func (s raftStore) removeVoter(d *controller.Decision, req *kmsg.RemoveRaftVoterRequest, repeated bool) *kmsg.RemoveRaftVoterResponse {
	resp, node := kmsg.NewPtrRemoveRaftVoterResponse(), kafka.BrokerID(req.VoterID)
	resp.ErrorCode, resp.ErrorMessage = s.change(d, req.ClusterID, func() error {
		if repeated && !slices.ContainsFunc(s.Voters(), func(v quorum.Voter) bool { return v.Node == node }) {
			return nil
		}
		return s.Remove(node)
	})
	return resp
}

func (s raftStore) change(d *controller.Decision, cluster *string, propose func() error) (code int16, message *string) {
	switch id := *cmp.Or(cluster, &d.Cluster.ID); {
	case id != d.Cluster.ID:
		return kafka.InconsistentClusterID.Errorf("This is the cluster %s.", d.Cluster.ID).Wire()
	case d.Cluster.Level(metadata.OwnFeature) < metadata.ChangingVoters:
		return kafka.UnsupportedVersion.Errorf("Voters can be changed once %s is at level %d. Upgrade all nodes, and raise it.", metadata.OwnFeature, metadata.ChangingVoters).Wire()
	}
	err := propose()
	if refusal, refused := errors.AsType[*kafka.Error](err); refused {
		return refusal.Wire()
	} else if err != nil {
		return kafka.NotController.Errorf("%v", err).Wire()
	}
	d.Confirm()
	return 0, nil
}
