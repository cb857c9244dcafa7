package client

import (
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

// lastVersionWithNames is the last Produce and Fetch that name topics (KIP-516).
const lastVersionWithNames = 12

// routes is what the client knows of leaders. Whoever meets a failure forgets
// the topic and finds it again, so the backoff here paces every retry.
type routes struct {
	client *Client
	topics map[string]*topicRoute

	wanted  []string
	asking  bool
	backoff backoff
}

type topicRoute struct {
	id      TopicID
	leaders map[int32]route
}

// A route leads to a partition's leader.
type route struct {
	address     string
	topicID     TopicID
	leaderEpoch int32 // -1 if the broker did not say
}

// find returns a partition's route, or else sets about learning it.
func (r *routes) find(p Partition) (route, bool) {
	if t := r.topics[p.Topic]; t != nil && (p.TopicID == TopicID{} || p.TopicID == t.id) {
		if leader, ok := t.leaders[p.Index]; ok {
			return leader, true
		}
	}
	if !slices.Contains(r.wanted, p.Topic) {
		r.wanted = append(r.wanted, p.Topic)
	}
	return route{}, false
}

func (r *routes) forget(topic string) { delete(r.topics, topic) }

func (r *routes) deadline() env.Time {
	if r.asking || len(r.wanted) == 0 {
		return env.Never
	}
	return r.backoff.until
}

func (r *routes) flush(now env.Time) {
	if r.deadline() > now {
		return
	}
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range r.wanted {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	r.asking = true
	r.client.sendAnywhere(newCall(request, func(response *kmsg.MetadataResponse, err error) {
		r.asking, r.wanted = false, nil
		r.backoff.finished(r.client, err == nil && r.learn(response))
	}))
}

// learn reports whether the broker knew every topic.
func (r *routes) learn(response *kmsg.MetadataResponse) (complete bool) {
	addresses := map[int32]string{}
	for _, broker := range response.Brokers {
		host := broker.Host
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		addresses[broker.NodeID] = host + ":" + strconv.Itoa(int(broker.Port))
	}
	complete = true
	for _, topic := range response.Topics {
		if topic.ErrorCode != 0 || topic.Topic == nil {
			complete = false
			continue
		}
		t := &topicRoute{id: topic.TopicID, leaders: map[int32]route{}}
		for _, p := range topic.Partitions {
			if address, ok := addresses[p.Leader]; ok {
				t.leaders[p.Partition] = route{address, topic.TopicID, p.LeaderEpoch}
			}
		}
		r.topics[*topic.Topic] = t
	}
	return complete
}

// sameTopic reports whether a row of a Produce or Fetch reply, which has either
// a name or an id, is about a topic that was asked for with both.
func sameTopic(rowName string, rowID TopicID, name string, id TopicID) bool {
	if rowID != (TopicID{}) {
		return rowID == id
	}
	return rowName == name
}
