package oracle

import (
	"cmp"
	"fmt"
	"slices"

	"odradek/node/client"
)

// Unwell says what keeps the cluster from being whole, or is empty. Topics that
// churn are passed over, as they are never at rest for long.
func (o *Oracle) Unwell() string {
	for _, id := range o.plan.Voters() {
		if n := o.nodes[id-1]; !n.voter.shown || !n.settledVoter() {
			return fmt.Sprintf("node %d has no vote: %+v", id, n.voter.state)
		}
	}
	if o.store != nil {
		if what := o.unsettled(); what != "" {
			return what
		}
	}
	if o.Controller() == 0 {
		return "no controller leads"
	}
	for _, id := range o.plan.Brokers() {
		if !o.nodes[id-1].serving || o.fenced(id) {
			return fmt.Sprintf("node %d does not serve, or is fenced", id)
		}
	}
	for _, t := range o.plan.Topics {
		if t.Churn == 0 && o.find(client.Partition{Topic: t.Name}) == nil {
			return "there is no topic " + t.Name
		}
	}
	for _, p := range o.partitions {
		if !p.deleted && o.plan.Topic(p.id.Topic).Churn == 0 && !p.whole() {
			return p.describe("has no leader that all its replicas are in sync with")
		}
	}
	return ""
}

// lags reports whether the high watermark is still below where the log ended when that was first
// asked. A follower's may never catch up with the end itself, as a mirror goes on writing.
func (r *replica) lags() bool {
	r.settledEnd = cmp.Or(r.settledEnd, r.state.End)
	return r.state.HighWatermark < min(r.settledEnd, r.state.End)
}

// Restless is [Oracle.Unwell] for a cluster without clients, which must also have converged.
func (o *Oracle) Restless() string {
	if what := o.Unwell(); what != "" {
		return what
	}
	if o.store != nil && o.duty() != "" {
		return "the controller does not " + o.duty()
	}
	if !o.Current() || slices.ContainsFunc(o.nodes, func(n *Node) bool { return n.voter.shown && n.voter.state.Commit < o.commit }) {
		return "the nodes' metadata differs"
	}
	for _, p := range o.partitions {
		if !p.deleted && !p.whole() {
			return p.describe("has no leader that all its replicas are in sync with")
		}
		if what := p.unfinished(); what != "" {
			return what
		}
		for _, r := range p.replicas {
			switch wanted, committed := !p.deleted && slices.Contains(p.state.Replicas, r.node.id), p.era().batches; {
			case !wanted && r.shown:
				return fmt.Sprintf("node %d keeps a replica of %s that is no longer its own", r.node.id, p.name)
			case wanted && (r.held() != len(committed) || len(r.log.batches) != len(committed)),
				r.leads() && r.state.HighWatermark != r.state.End:
				return p.describe("has replicas that are not the committed log")
			case wanted && r.lags():
				return fmt.Sprintf("the high watermark of %s sticks at %d of %d on node %d", p.name, r.state.HighWatermark, r.state.End, r.node.id)
			}
		}
	}
	return ""
}

func (p *partition) whole() bool {
	s := &p.state
	return s.Leader > 0 && len(s.ISR) == len(s.Replicas) && len(s.Adding)+len(s.Removing) == 0 && !slices.ContainsFunc(s.Replicas, func(id int32) bool {
		r := p.replica(id)
		return !r.shown || r.state.LeaderEpoch != s.LeaderEpoch
	})
}

func (p *partition) describe(what string) string {
	s := &p.state
	text := fmt.Appendf(nil, "%s %s: leader %d in epoch %d, replicas %v, ISR %v, ELR %v, last known %v", p.name, what, s.Leader, s.LeaderEpoch, s.Replicas, s.ISR, s.ELR, s.LastKnown)
	for _, r := range p.replicas {
		if r.shown {
			text = fmt.Appendf(text, "; node %d has %d of %d in epoch %d", r.node.id, r.state.HighWatermark, r.state.End, r.state.LeaderEpoch)
		}
	}
	return string(text)
}
