package reassign

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/cmd/odradek/internal/client"
)

// A survey is a whole cluster, as far as its user may see it.
type survey struct {
	live    kadm.BrokerDetails
	moving  map[client.Partition]client.Reassignment
	details map[client.Partition]kadm.PartitionDetail
	// bound is where each partition is once the moves under way have ended.
	bound Plan
}

func takeSurvey(ctx context.Context, s client.Session) (survey, error) {
	moving, err := s.Reassignments(ctx)
	if err != nil {
		return survey{}, err
	}
	cluster, err := kadm.NewClient(s.Client).Metadata(ctx)
	if err != nil {
		return survey{}, err
	}
	v := survey{live: cluster.Brokers, moving: moving, details: map[client.Partition]kadm.PartitionDetail{}, bound: Plan{}}
	for _, topic := range cluster.Topics.Sorted() {
		if topic.Err != nil {
			return survey{}, fmt.Errorf("topic %q: %w", topic.Topic, topic.Err)
		}
		for index, detail := range topic.Partitions {
			p := client.Partition{Topic: topic.Topic, Index: index}
			v.details[p], v.bound[p] = detail, detail.Replicas
			if r, underWay := moving[p]; underWay {
				v.bound[p] = without(r.Replicas, r.Removing)
			}
		}
	}
	return v, nil
}

// plan refuses to work around a broker that is down, whose rack is not known and which may be back in a moment.
func (v survey) plan(goal Goal) (Plan, error) {
	staying := without(v.live.NodeIDs(), goal.Drain)
	for _, p := range client.Sorted(v.bound) {
		if down := without(without(v.bound[p], staying), goal.Drain); len(down) > 0 {
			return nil, fmt.Errorf("broker %d is down, and has a replica of %s: start it, or name it in --drain", down[0], p)
		}
	}
	racks, err := racksOf(staying, v.live, !goal.IgnoreRacks)
	if err != nil {
		return nil, err
	}
	plan, err := arrange(v.bound, racks, goal)
	for _, p := range client.Sorted(plan) {
		if v.details[p].Leader < 0 {
			return nil, fmt.Errorf("%s has no leader to copy it from: start one of the brokers %s", p, client.JoinBrokers(v.bound[p]...))
		}
	}
	return plan, err
}

// after is where each partition is once a plan has been carried out too.
func (v survey) after(plan Plan) Plan {
	all := maps.Clone(v.bound)
	maps.Copy(all, plan)
	return all
}

// rack is empty for a broker that has none, or is down.
func (v survey) rack(id int32) string {
	if i := slices.IndexFunc(v.live, func(b kadm.BrokerDetail) bool { return b.NodeID == id }); i >= 0 && v.live[i].Rack != nil {
		return *v.live[i].Rack
	}
	return ""
}

// sizes has the bytes of each replica, by broker.
type sizes map[client.Partition]map[int32]int64

// sizesPatience keeps a silent broker from holding up what is only shown.
const sizesPatience = 3 * time.Second

// measure leaves out the brokers that do not tell.
func measure(ctx context.Context, s client.Session, plan Plan) sizes {
	ctx, cancel := context.WithTimeout(ctx, sizesPatience)
	defer cancel()
	var asked kadm.TopicsSet
	for p := range plan {
		asked.Add(p.Topic, p.Index)
	}
	described, _ := kadm.NewClient(s.Client).DescribeAllLogDirs(ctx, asked)
	all := sizes{}
	for broker, dirs := range described {
		dirs.EachPartition(func(replica kadm.DescribedLogDirPartition) {
			p := client.Partition{Topic: replica.Topic, Index: replica.Partition}
			if all[p] == nil {
				all[p] = map[int32]int64{}
			}
			all[p][broker] = replica.Size
		})
	}
	return all
}

// whole is the size of a partition's largest replica.
func (z sizes) whole(p client.Partition) (bytes int64) {
	for _, size := range z[p] {
		bytes = max(bytes, size)
	}
	return bytes
}
