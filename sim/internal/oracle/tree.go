package oracle

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"odradek/node/env"
	"odradek/node/view"
)

// A tree is the metadata that ZooKeeper holds. It is parsed here, and not by the
// node's code, so that the two can disagree.
type tree struct {
	clusterID     string
	registrations map[int32]registration
	topics        map[string]*storedTopic
	buried        map[topicID]bool
	access        map[string][]view.Entry // by znode
}

type registration struct {
	Epoch       int64  `json:"epoch"`
	Incarnation string `json:"incarnation"`
	// Presence is the zxid at which this life's ephemeral znode was created.
	Presence int64 `json:"presence"`
	Fenced   bool  `json:"fenced"`
	Stopping bool  `json:"stopping"`
}

type storedTopic struct {
	ID       topicID           `json:"topic_id"`
	Replicas map[int32][]int32 `json:"partitions"`
	Adding   map[int32][]int32 `json:"adding_replicas"`
	Removing map[int32][]int32 `json:"removing_replicas"`
	states   map[int32]*storedState
}

type storedState struct {
	Leader      int32   `json:"leader"`
	LeaderEpoch int32   `json:"leader_epoch"`
	ISR         []int32 `json:"isr"`
	Own         struct {
		Epoch     int32         `json:"partition_epoch"`
		MinISR    int           `json:"min_isr"`
		ELR       []int32       `json:"elr"`
		LastKnown []int32       `json:"last_known"`
		Offline   []int32       `json:"offline"`
		Reports   []view.LogEnd `json:"logs"`
	} `json:"odradek"`
}

type topicID [16]byte

func (id *topicID) UnmarshalText(text []byte) error {
	bytes, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || copy(id[:], bytes) != len(id) {
		return errors.New("not a topic id")
	}
	return nil
}

func parse[T any](z *env.Znode) (value T, err error) {
	err = json.Unmarshal(z.Data, &value)
	return value, err
}

func parseID(text string) (int32, error) {
	id, err := strconv.ParseInt(text, 10, 32)
	return int32(id), err
}

// put takes a znode below the chroot, or nil for its deletion. It reports whether that is a part of an image.
func (t *tree) put(name string, z *env.Znode) (matters bool, err error) {
	if rest, ok := strings.CutPrefix(name, topicsPath+"/"); ok {
		return t.putOfTopic(strings.Split(rest, "/"), z)
	}
	if strings.HasPrefix(name, "/kafka-acl") || path.Dir(name) == "/config/users" || path.Dir(name) == "/config/clients" {
		return true, t.putAccess(name, z)
	}
	if z == nil {
		return false, nil
	}
	if rest, ok := strings.CutPrefix(name, registrationsPath+"/"); ok {
		id, idErr := parseID(rest)
		t.registrations[id], err = parse[registration](z)
		return true, errors.Join(idErr, err)
	}
	if rest, ok := strings.CutPrefix(name, gravesPath+"/"); ok {
		var id topicID
		_, text, _ := strings.Cut(rest, "-")
		err = id.UnmarshalText([]byte(text))
		t.buried[id] = true
		return true, err
	}
	if name != clusterIDPath {
		return false, nil
	}
	cluster, err := parse[map[string]string](z)
	t.clusterID = cluster["id"]
	return true, err
}

func (t *tree) putOfTopic(parts []string, z *env.Znode) (matters bool, err error) {
	was := t.topics[parts[0]]
	switch {
	case len(parts) == 1 && z == nil:
		delete(t.topics, parts[0])
	case len(parts) == 1:
		is, err := parse[storedTopic](z)
		if is.states = map[int32]*storedState{}; was != nil {
			is.states = was.states
		}
		t.topics[parts[0]] = &is
		return true, err
	case len(parts) != len([]string{"topic", "partitions", "index", "state"}):
		return false, nil
	default:
		index, err := parseID(parts[2])
		if z == nil {
			delete(was.states, index)
			return true, err
		}
		state, stateErr := parse[storedState](z)
		was.states[index] = &state
		return true, errors.Join(err, stateErr)
	}
	return true, nil
}

// image leaves out the partitions that have no state yet.
func (t *tree) image() view.Cluster {
	c := view.Cluster{ID: t.clusterID, Access: t.entries()}
	for _, id := range slices.Sorted(maps.Keys(t.registrations)) {
		c.Brokers = append(c.Brokers, view.Broker{ID: id, Epoch: t.registrations[id].Epoch, Fenced: t.registrations[id].Fenced})
	}
	for _, name := range slices.Sorted(maps.Keys(t.topics)) {
		topic := t.topics[name]
		for i := int32(0); int(i) < len(topic.Replicas) && !t.buried[topic.ID]; i++ {
			if s := topic.states[i]; s != nil {
				c.Partitions = append(c.Partitions, view.Partition{
					PartitionID: view.PartitionID{Topic: name, TopicID: topic.ID, Index: i},
					Replicas:    topic.Replicas[i], Adding: topic.Adding[i], Removing: topic.Removing[i],
					Leader: s.Leader, LeaderEpoch: s.LeaderEpoch, ISR: s.ISR,
					Epoch: s.Own.Epoch, MinISR: s.Own.MinISR, ELR: s.Own.ELR, LastKnown: s.Own.LastKnown, Offline: s.Own.Offline, Reports: s.Own.Reports,
				})
			}
		}
	}
	return c
}

// unfinished names a topic whose creation or growth is written in part, and one whose deletion is.
func (t *tree) unfinished() (halfCreated, halfDeleted string) {
	for _, name := range slices.Sorted(maps.Keys(t.topics)) {
		if topic := t.topics[name]; t.buried[topic.ID] {
			halfDeleted = name
		} else if len(topic.states) < len(topic.Replicas) {
			halfCreated = name
		}
	}
	return halfCreated, halfDeleted
}
