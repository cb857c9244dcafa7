package workload

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// parkedGroup has no members. The janitor commits its one offset, and deletes it again.
const parkedGroup = "parked"

func (j *janitor) park() {
	j.withLeader(j.oracle.Home(parkedGroup), func(broker int32) {
		state, _ := j.oracle.State(j.steady[0])
		token := "turn " + strconv.Itoa(j.turn)
		settle := j.parked.write(token)
		ask(j, broker, &kmsg.OffsetCommitRequest{Group: parkedGroup, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: state.Topic, TopicID: state.TopicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{LeaderEpoch: -1, Metadata: &token}},
		}}}, func(r *kmsg.OffsetCommitResponse) {
			settle(j.served("commit", r.Topics[0].Partitions[0].ErrorCode))
		})
	})
}

func (j *janitor) unpark() {
	j.withLeader(j.oracle.Home(parkedGroup), func(broker int32) {
		if j.parked.acknowledged == "" {
			return
		}
		settle := j.parked.write("")
		if j.random.IntN(2) == 0 {
			ask(j, broker, &kmsg.DeleteGroupsRequest{Groups: []string{parkedGroup}}, func(r *kmsg.DeleteGroupsResponse) {
				settle(j.served("delete a group", r.Groups[0].ErrorCode, kerr.GroupIDNotFound))
			})
			return
		}
		topic := kmsg.OffsetDeleteRequestTopic{Topic: j.steady[0].Topic, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{}}}
		ask(j, broker, &kmsg.OffsetDeleteRequest{Group: parkedGroup, Topics: []kmsg.OffsetDeleteRequestTopic{topic}}, func(r *kmsg.OffsetDeleteResponse) {
			settle(j.served("delete offsets", r.ErrorCode, kerr.GroupIDNotFound) && j.served("delete an offset", r.Topics[0].Partitions[0].ErrorCode))
		})
	})
}

// lookForParked asks for the offset, and for the list of groups. Only the newest coordinator has to know.
func (j *janitor) lookForParked() {
	home, call := j.oracle.Home(parkedGroup), j.Now()
	j.withLeader(home, func(broker int32) {
		knows := func() bool { return j.oracle.LedSince(home, broker, call) && !j.oracle.MayHaveLost(home) }
		fetch := &kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{{Group: parkedGroup, MemberEpoch: -1}}}
		ask(j, broker, fetch, func(r *kmsg.OffsetFetchResponse) {
			var token string
			for _, t := range r.Groups[0].Topics {
				token = *cmp.Or(t.Partitions[0].Metadata, &token)
			}
			if j.served("fetch offsets", r.Groups[0].ErrorCode) && knows() && !j.parked.mayBe(token) {
				j.fail("wrong-offset", "node %d has the commit %q of %s, where %q was acknowledged last", broker, token, parkedGroup, j.parked.acknowledged)
			}
		})
		ask(j, broker, &kmsg.ListGroupsRequest{}, func(r *kmsg.ListGroupsResponse) {
			listed := slices.ContainsFunc(r.Groups, func(g kmsg.ListGroupsResponseGroup) bool { return g.Group == parkedGroup })
			if j.served("list groups", r.ErrorCode) && knows() && !listed && !j.parked.mayBe("") {
				j.fail(wrongDescription, "node %d does not list %s, which has an offset", broker, parkedGroup)
			}
		})
	})
}

// describeGroup asks under both protocols. Each member must have what a committed record gave it.
func (j *janitor) describeGroup() {
	group := oneOf(j, j.plan.Groups())
	j.withLeader(j.oracle.Home(group), func(broker int32) {
		ask(j, broker, &kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}}, func(r *kmsg.ConsumerGroupDescribeResponse) {
			j.served("describe a consumer group", r.Groups[0].ErrorCode, kerr.GroupIDNotFound)
			for _, m := range r.Groups[0].Members {
				var held []client.Partition
				for _, t := range m.Assignment.TopicPartitions {
					held = append(held, j.steadyOf(t.Topic, t.Partitions)...)
				}
				if who := (client.Membership{ID: m.MemberID, Generation: m.MemberEpoch}); !j.oracle.Granted(group, who, held) {
					j.fail(earlyAnswer, "node %d describes %+v with %v before a record of that was committed", broker, who, held)
				}
			}
		})
		ask(j, broker, &kmsg.DescribeGroupsRequest{Groups: []string{group}}, func(r *kmsg.DescribeGroupsResponse) {
			j.served("describe a classic group", r.Groups[0].ErrorCode, kerr.GroupIDNotFound)
			var held []client.Partition
			for _, m := range r.Groups[0].Members {
				var assignment kmsg.ConsumerMemberAssignment
				_ = assignment.ReadFrom(m.MemberAssignment) // one that is empty gives nothing
				for _, t := range assignment.Topics {
					for _, p := range j.steadyOf(t.Topic, t.Partitions) {
						if slices.Contains(held, p) {
							j.fail(plan.DoubleOwnership, "node %d describes %s with two owners of %s-%d", broker, group, p.Topic, p.Index)
						}
						held = append(held, p)
					}
				}
			}
		})
	})
}

func (j *janitor) steadyOf(topic string, indexes []int32) []client.Partition {
	return slices.DeleteFunc(slices.Clone(j.steady), func(p client.Partition) bool { return p.Topic != topic || !slices.Contains(indexes, p.Index) })
}

// askOfWriter calls do with the coordinator of a transactional id that it has stored. Then knows says whether that must still be so.
func (j *janitor) askOfWriter(do func(id string, broker int32, knows func() bool)) {
	id, call := oneOf(j, j.plan.Writers).ID, j.Now()
	home := j.oracle.TransactionHome(id)
	if _, _, stored := j.oracle.Producer(id); stored {
		j.withLeader(home, func(broker int32) {
			do(id, broker, func() bool { return j.oracle.LedSince(home, broker, call) && !j.oracle.MayHaveLost(home) })
		})
	}
}

// describeTransaction requires an epoch between those that were committed at the question and at the answer.
func (j *janitor) describeTransaction() {
	j.askOfWriter(func(id string, broker int32, knows func() bool) {
		was, least, _ := j.oracle.Producer(id)
		ask(j, broker, &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{id}}, func(r *kmsg.DescribeTransactionsResponse) {
			told := r.TransactionStates[0]
			is, most, stored := j.oracle.Producer(id)
			switch served := j.served("describe "+id, told.ErrorCode, kerr.TransactionalIDNotFound); {
			case !knows() || is != was:
			case told.ErrorCode == kerr.TransactionalIDNotFound.Code && stored:
				j.fail(wrongDescription, "node %d does not know %s, which it has stored", broker, id)
			case served && (told.ProducerID != is || told.ProducerEpoch < least || told.ProducerEpoch > most):
				j.fail(wrongDescription, "node %d describes %s as producer %d in epoch %d, but it is %d in an epoch from %d to %d",
					broker, id, told.ProducerID, told.ProducerEpoch, is, least, most)
			}
		})
	})
}

// listTransactions requires an id that has lasted from the question to the answer. One that expires comes back as another producer.
func (j *janitor) listTransactions() {
	j.askOfWriter(func(id string, broker int32, knows func() bool) {
		was, _, _ := j.oracle.Producer(id)
		ask(j, broker, &kmsg.ListTransactionsRequest{DurationFilterMillis: -1}, func(r *kmsg.ListTransactionsResponse) {
			listed := slices.ContainsFunc(r.TransactionStates, func(t kmsg.ListTransactionsResponseTransactionState) bool { return t.TransactionalID == id })
			if is, _, stored := j.oracle.Producer(id); j.served("list transactions", r.ErrorCode) && knows() && stored && is == was && !listed {
				j.fail(wrongDescription, "node %d does not list %s, which it has stored", broker, id)
			}
		})
	})
}
