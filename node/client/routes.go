package client

import (
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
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
	// newestEpochs outlives forgetting, so that a broker that lags cannot send the
	// client back to a deposed leader (KIP-320).
	newestEpochs map[Partition]int32
	addresses    map[int32]string // of the brokers, by id
	suspect      bool             // a route has failed since the last answer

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
	broker      int32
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
		r.suspect = r.suspect || r.topics[p.Topic] != nil
		r.wanted = append(r.wanted, p.Topic)
	}
	return route{}, false
}

func (r *routes) forget(topic string) {
	delete(r.topics, topic)
	r.suspect = true
}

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
	// The broker that gave a bad route may be cut off from the controller, and give it for ever.
	if r.suspect {
		r.client.bootstraps++
	}
	r.asking, r.suspect = true, false
	r.client.sendAnywhere(newCall(request, func(response *kmsg.MetadataResponse, err error) {
		complete := err == nil && r.learn(response)
		r.asking, r.wanted, r.suspect = false, nil, err == nil && !complete
		r.backoff.finished(r.client, complete)
	}))
}

// learn reports whether the broker knew every topic, and no less of it than the client.
func (r *routes) learn(response *kmsg.MetadataResponse) (complete bool) {
	if r.addresses == nil {
		r.addresses = map[int32]string{}
	}
	for _, broker := range response.Brokers {
		r.addresses[broker.NodeID] = hostPort(broker.Host, broker.Port)
	}
	complete = true
	for _, topic := range response.Topics {
		if topic.Topic != nil && topic.ErrorCode != 0 {
			r.client.noteRefusal(strconv.Quote(*topic.Topic), kerr.ErrorForCode(topic.ErrorCode))
		}
		if topic.ErrorCode != 0 || topic.Topic == nil {
			complete = false
			continue
		}
		t := &topicRoute{id: topic.TopicID, leaders: map[int32]route{}}
		for _, p := range topic.Partitions {
			address, led := r.addresses[p.Leader]
			key := Partition{*topic.Topic, p.Partition, topic.TopicID}
			if p.LeaderEpoch >= 0 && p.LeaderEpoch < r.newestEpochs[key] {
				complete = false
				continue
			}
			if r.newestEpochs[key] = p.LeaderEpoch; led {
				t.leaders[p.Partition] = route{p.Leader, address, topic.TopicID, p.LeaderEpoch}
			}
		}
		r.topics[*topic.Topic] = t
	}
	return complete
}

func hostPort(host string, port int32) string {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return host + ":" + strconv.Itoa(int(port))
}

// sameTopic reports whether a row of a Produce or Fetch reply, which has either
// a name or an id, is about a topic that was asked for with both.
func sameTopic(rowName string, rowID TopicID, name string, id TopicID) bool {
	if rowID != (TopicID{}) {
		return rowID == id
	}
	return rowName == name
}
