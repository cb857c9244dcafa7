package mirror

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/node/env"
)

// A cluster is a client, and what it has last heard of its brokers and topics.
type cluster struct {
	alias   string
	clock   env.Clock
	timeout time.Duration
	client  *client.Client
	used    bool // since its last Flush, perhaps from another client's callback

	brokers map[int32]string // nil until it has answered
	topics  map[string]*listed
	scans   []*scan
}

// A listed is a topic in a cluster's metadata.
type listed struct {
	identity
	id         client.TopicID
	partitions []kmsg.MetadataResponseTopicPartition // by index
}

func (t *listed) width() int32 { return int32(len(t.partitions)) }

func (t *listed) partition(index int32) client.Partition {
	return client.Partition{Topic: t.Name, Index: index, TopicID: t.id}
}

func newCluster(e *env.Env, end side, refused func(error)) *cluster {
	end.options.Refused = func(err error) { refused(fmt.Errorf("the cluster %s: %w", end.alias, err)) }
	return &cluster{alias: end.alias, clock: e.Clock, timeout: end.options.RequestTimeout, client: client.New(e, end.options)}
}

func (c *cluster) use() *client.Client {
	c.used = true
	return c.client
}

func (c *cluster) flush() {
	c.expireScans()
	c.client.Flush()
	c.used = false
}

func (c *cluster) deadline() env.Time {
	if c.used {
		return 0
	}
	deadline := c.client.Deadline()
	for _, s := range c.scans {
		deadline = min(deadline, s.deadline)
	}
	return deadline
}

// blame says where an error has come from.
func (c *cluster) blame(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s at %s: %w", what, c.alias, err)
}

// ask makes one attempt at a request. An empty address stands for any broker.
func ask[Response kmsg.Response](c *cluster, address string, request kmsg.Request, done func(error), answered func(Response) error) {
	c.use().Request(address, request, func(response kmsg.Response, err error) {
		if err == nil {
			err = answered(response.(Response))
		}
		done(c.blame(kmsg.NameForKey(request.Key()), err))
	})
}

// verdict is the error that a row of a reply stands for.
func verdict(code int16, message *string) error {
	if err := kerr.ErrorForCode(code); err == nil || message == nil || *message == "" {
		return err
	}
	return fmt.Errorf("%w (%.500s)", kerr.ErrorForCode(code), *message)
}

func address(host string, port int32) string {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return host + ":" + strconv.Itoa(int(port))
}

// list asks for all brokers and topics.
func (c *cluster) list(done func(error)) {
	ask(c, "", kmsg.NewPtrMetadataRequest(), done, func(response *kmsg.MetadataResponse) error {
		c.brokers, c.topics = map[int32]string{}, map[string]*listed{}
		for _, b := range response.Brokers {
			c.brokers[b.NodeID] = address(b.Host, b.Port)
		}
		for _, t := range response.Topics {
			if t.Topic != nil && t.ErrorCode == 0 && len(t.Partitions) > 0 {
				slices.SortFunc(t.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
				c.topics[*t.Topic] = &listed{identity{*t.Topic, base64.RawURLEncoding.EncodeToString(t.TopicID[:])}, t.TopicID, t.Partitions}
			}
		}
		return nil
	})
}

// selected returns some of the topics, by name.
func (c *cluster) selected(wanted func(name string) bool) (topics []*listed) {
	for _, name := range slices.Sorted(maps.Keys(c.topics)) {
		if wanted(name) {
			topics = append(topics, c.topics[name])
		}
	}
	return topics
}

// has reports whether that life of a topic is listed.
func (c *cluster) has(t identity) bool {
	return c.topics[t.Name] != nil && c.topics[t.Name].identity == t
}

// A place is a partition by name, or with the index wholeTopic a topic.
type place struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

const wholeTopic = -1

func (p place) String() string {
	if p.Index == wholeTopic {
		return p.Topic
	}
	return p.Topic + "-" + strconv.Itoa(int(p.Index))
}

// ends asks for the high watermarks of some topics. With an error, it has those that it got.
func (c *cluster) ends(topics []*listed, done func(map[place]int64, error)) {
	requests, found := map[string]*kmsg.ListOffsetsRequest{}, map[place]int64{}
	var unanswered error
	for _, t := range topics {
		for _, p := range t.partitions {
			leader, led := c.brokers[p.Leader]
			if !led {
				unanswered = c.blame(place{t.Name, p.Partition}.String(), kerr.LeaderNotAvailable)
				continue
			}
			request := cmp.Or(requests[leader], kmsg.NewPtrListOffsetsRequest())
			if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != t.Name {
				request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: t.Name})
			}
			rows := &request.Topics[len(request.Topics)-1].Partitions
			*rows = append(*rows, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: p.LeaderEpoch, Timestamp: client.Latest})
			requests[leader] = request
		}
	}
	forEach(slices.Sorted(maps.Keys(requests)), len(requests), func(leader string, done func(error)) {
		ask(c, leader, requests[leader], done, func(response *kmsg.ListOffsetsResponse) (err error) {
			for _, t := range response.Topics {
				for _, row := range t.Partitions {
					if err = cmp.Or(err, verdict(row.ErrorCode, nil)); row.ErrorCode == 0 {
						found[place{t.Topic, row.Partition}] = row.Offset
					}
				}
			}
			return err
		})
	}, func(err error) { done(found, cmp.Or(err, unanswered)) })
}
