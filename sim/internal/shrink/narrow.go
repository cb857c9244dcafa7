package shrink

import (
	"slices"

	"odradek/sim/internal/plan"
)

// smallCluster is the fewest nodes that outlive the loss of one.
const smallCluster = 3

// narrowed are leaps to a small cluster. It takes many faults to corner five replicas of one
// partition among several, and few if they all aim at one that has two or three.
func (s *Search) narrowed() (candidates []*plan.Plan) {
	if s.OnlyFaults {
		return nil
	}
	for _, factor := range []int{2, smallCluster} {
		candidates = append(candidates, s.edited(func(p *plan.Plan) {
			foldNodes(p)
			aimAt(p, s.Result.Failure.Partition)
			limitCopies(p, factor)
		}))
	}
	return candidates
}

// foldNodes leaves a small cluster, whose nodes stand in for the others.
func foldNodes(p *plan.Plan) {
	if len(p.Nodes) <= smallCluster {
		return
	}
	p.Nodes = p.Nodes[:smallCluster]
	for i := range p.Nodes {
		p.Nodes[i].Roles = plan.Combined
	}
	for i := range p.Topics {
		p.Topics[i].Replicas = fold(p.Topics[i].Replicas)
	}
	for _, t := range targets(p) {
		if t.Who == plan.Listed {
			t.Nodes = fold(t.Nodes)
		}
	}
	for i, step := range p.Steps {
		if !step.Far {
			p.Steps[i].Replicas = fold(step.Replicas)
		}
	}
	fit(p)
}

func fold(ids []int32) (folded []int32) {
	for _, id := range ids {
		if id = (id-1)%smallCluster + 1; !slices.Contains(folded, id) {
			folded = append(folded, id)
		}
	}
	return folded
}

// aimAt turns the steps that name a partition to this one. If it is of one of the plan's topics, the others go.
func aimAt(p *plan.Plan, partition string) {
	topic, index, ok := plan.SplitPartition(partition)
	if !ok {
		return
	}
	if at := slices.IndexFunc(p.Topics, func(t plan.Topic) bool { return t.Name == topic }); at >= 0 {
		p.Topics = p.Topics[at : at+1]
	}
	for _, t := range targets(p) {
		if t.Topic != "" {
			t.Topic, t.Index = topic, index
		}
	}
}

// targets are those of the steps in one cluster.
func targets(p *plan.Plan) (all []*plan.Target) {
	for i := range p.Steps {
		if step := &p.Steps[i]; step.Far == p.IsFar {
			all = append(all, &step.Target, &step.Peer)
		}
	}
	return all
}
