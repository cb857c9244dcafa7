package zookeeper

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// format is the version of the tree. A field that is added needs no new one if an
// earlier release may ignore it.
const format = 1

// Kafka's paths, below the chroot.
const (
	presentPath       = "/brokers/ids"
	topicsPath        = "/brokers/topics"
	clusterIDPath     = "/cluster/id"
	topicConfigsPath  = "/config/topics"
	brokerConfigsPath = "/config/brokers"
	groupConfigsPath  = "/config/groups" // as Kafka names the kind, though it had none on ZooKeeper
	controllerPath    = "/controller"
	epochPath         = "/controller_epoch"
	featuresPath      = "/feature"
	producerIDsPath   = "/latest_producer_id_block"

	defaultsName = "<default>"
)

// Odradek's own.
const (
	formatPath    = "/odradek"
	brokersPath   = "/odradek/brokers" // each broker's last life, which outlasts its session
	deletedPath   = "/odradek/deleted" // the proofs of the latest deletions, by number and topic id
	lastWritePath = "/odradek/last_write"
)

func child(parent, name string) string { return parent + "/" + name }

func numbered[N ~int32](parent string, number N) string {
	return child(parent, strconv.Itoa(int(number)))
}

func partitionsPath(topic string) string { return child(child(topicsPath, topic), "partitions") }

func statePath(topic string, index int32) string {
	return child(numbered(partitionsPath(topic), index), "state")
}

func settingsPath(id kafka.BrokerID) string {
	if id == kafka.NoBroker {
		return child(brokerConfigsPath, defaultsName)
	}
	return numbered(brokerConfigsPath, id)
}

// groupPath escapes all but letters, digits, dashes and underscores, as an id is any text.
func groupPath(id string) string {
	return child(groupConfigsPath, strings.NewReplacer(".", "%2E", "+", "%20").Replace(url.QueryEscape(id)))
}

// The contents of the znodes. The JSON names are a stored format.
type (
	formatZnode struct {
		Format int `json:"format"`
	}

	clusterZnode struct {
		Version string `json:"version"`
		ID      string `json:"id"`
	}

	featuresZnode struct {
		Version  int                      `json:"version"`
		Status   int                      `json:"status"`
		Features map[string]featureLevels `json:"features"`
	}
	featureLevels struct {
		Min int16 `json:"min_version_level"`
		Max int16 `json:"max_version_level"`
	}

	presenceZnode struct {
		Version   int               `json:"version"`
		Host      string            `json:"host"`
		Port      int32             `json:"port"`
		Endpoints []string          `json:"endpoints"`
		Protocols map[string]string `json:"listener_security_protocol_map"`
		Rack      string            `json:"rack,omitempty"`
		JMXPort   int               `json:"jmx_port"`
		Features  struct{}          `json:"features"`
		Timestamp int64             `json:"timestamp,string"`
		Own       struct {
			Incarnation kafka.UUID `json:"incarnation"`
		} `json:"odradek"`
	}

	controllerZnode struct {
		Version    int            `json:"version"`
		Broker     kafka.BrokerID `json:"brokerid"`
		Timestamp  int64          `json:"timestamp,string"`
		KRaftEpoch int            `json:"kraftControllerEpoch"`
		Own        claim          `json:"odradek"`
	}
	// A claim is what an election has won. It is stored, because after a lost
	// connection the winner could not tell which of its bids that was.
	claim struct {
		Address      string `json:"address"`
		Epoch        int32  `json:"epoch"`
		EpochVersion int32  `json:"epoch_version"`
	}

	topicZnode struct {
		Version    int         `json:"version"`
		ID         kafka.UUID  `json:"topic_id"`
		Partitions brokerLists `json:"partitions"`
		Adding     brokerLists `json:"adding_replicas"`
		Removing   brokerLists `json:"removing_replicas"`
		Own        *ownTopic   `json:"odradek"`
	}
	brokerLists map[int32][]kafka.BrokerID
	ownTopic    struct {
		Moves []metadata.Move `json:"moves,omitempty"`
		Fits  bool            `json:"fits,omitempty"`
		// Born is how many partitions are known to have had a state, so that a lost one is not taken for a new one.
		Born int `json:"born"`
		// Configured says that its settings are not empty.
		Configured bool `json:"configured,omitempty"`
	}

	stateZnode struct {
		Version         int               `json:"version"`
		ControllerEpoch int32             `json:"controller_epoch"`
		Leader          kafka.BrokerID    `json:"leader"`
		LeaderEpoch     kafka.LeaderEpoch `json:"leader_epoch"`
		ISR             []kafka.BrokerID  `json:"isr"`
		Own             ownState          `json:"odradek"`
	}
	ownState struct {
		Epoch     int32             `json:"partition_epoch"`
		MinISR    int               `json:"min_isr"`
		ELR       []kafka.BrokerID  `json:"elr,omitempty"`
		LastKnown []kafka.BrokerID  `json:"last_known,omitempty"`
		Offline   []kafka.BrokerID  `json:"offline,omitempty"`
		Logs      []metadata.LogEnd `json:"logs,omitempty"`
	}

	configZnode struct {
		Version int               `json:"version"`
		Config  map[string]string `json:"config"`
	}

	producerIDsZnode struct {
		Version int              `json:"version"`
		Broker  kafka.BrokerID   `json:"broker"`
		Start   kafka.ProducerID `json:"block_start,string"`
		End     kafka.ProducerID `json:"block_end,string"` // the last of the block
	}

	lastWriteZnode struct {
		ControllerEpoch int32 `json:"controller_epoch"`
		Number          int64 `json:"number"`
	}
)

type content interface {
	formatZnode | clusterZnode | featuresZnode | presenceZnode | controllerZnode | topicZnode |
		stateZnode | configZnode | producerIDsZnode | lastWriteZnode | aclsZnode | entityZnode | metadata.Broker
}

func marshal[C content](value C) []byte {
	data, _ := json.Marshal(value) // none of these types can fail
	return data
}

func unmarshal[C content](path string, data []byte) (value C, err error) {
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}
