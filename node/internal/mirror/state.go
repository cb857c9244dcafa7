package mirror

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"odradek/node/client"
)

// stateVersion is that of every record of a state topic. docs/mirror.md has the format.
const stateVersion = 1

// The keys, or how they begin.
const (
	barrierKey, ownerKey           = "barrier", "owner"
	linkStem, checkpointStem       = "topic/", "partition/"
	groupStem, entriesStem         = "group/", "acls/"
	noEpoch                  int32 = -1
)

// An owner is the process that runs a flow, as of its last sign of life.
type owner struct {
	Instance string    `json:"instance"`
	AtMs     int64     `json:"at_ms"`
	Troubles []trouble `json:"troubles,omitempty"`
}

// An identity is one life of a topic.
type identity struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

func (t identity) String() string { return t.Name + "/" + t.ID }

// A link says whose copy a topic of the target is.
type link struct {
	Source       identity `json:"source"`
	KeepsOffsets bool     `json:"keeps_offsets,omitempty"`
	// Finished says that nothing more is copied, and Released that the topic has its settings for producers.
	Finished bool `json:"finished,omitempty"`
	Released bool `json:"released,omitempty"`
	// Turn counts how often the two topics have changed places.
	Turn int `json:"turn,omitempty"`
}

// A checkpoint is how far a partition has come.
type checkpoint struct {
	// Next is the source's first offset that is not copied; where offsets are kept, that is not allowed to be.
	Next int64 `json:"next"`
	// Epoch is a leader epoch of the source's that has all before Next.
	Epoch int32 `json:"epoch"`
	// TargetEnd is behind the last record that was written, where offsets are not kept.
	TargetEnd int64     `json:"target_end,omitempty"`
	Runs      offsetMap `json:"runs,omitempty"`
	// Origin is where the source began. Missed counts the offsets that it has since deleted before they were read.
	Origin int64 `json:"origin,omitempty"`
	Missed int64 `json:"missed,omitempty"`
	// Spoiled says that the target has lost records which this counts on.
	Spoiled bool `json:"spoiled,omitempty"`
}

func linkKey(target identity) string { return linkStem + target.String() }

func checkpointKey(target identity, index int32) string {
	return checkpointStem + target.String() + "/" + strconv.Itoa(int(index))
}

func groupKey(target identity, group string) string { return groupStem + target.String() + "/" + group }

// A versioned is the value of a record.
type versioned[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

func encode[T any](data T) []byte {
	value, _ := json.Marshal(versioned[T]{stateVersion, data}) // these types have nothing that could fail
	return value
}

// A state is the latest committed value of each key of a state topic.
type state map[string][]byte

// get reads a value that [state.take] has let in.
func get[T any](s state, key string) (data T, found bool) {
	var value versioned[T]
	found = s[key] != nil && json.Unmarshal(s[key], &value) == nil
	return value.Data, found
}

func (s state) take(r client.Record) error {
	key := string(r.Key)
	if r.Value == nil {
		delete(s, key)
		return nil
	}
	var err error
	switch {
	case strings.HasPrefix(key, linkStem):
		err = check[link](r.Value)
	case strings.HasPrefix(key, checkpointStem):
		err = check[checkpoint](r.Value)
	default:
		err = check[json.RawMessage](r.Value)
	}
	if err != nil {
		return refusef("the record at offset %d is not one that this release of the mirror can read: %v", r.Offset, err)
	}
	s[key] = append([]byte(nil), r.Value...) // or it would pin all of its fetch
	return nil
}

func check[T any](text []byte) error {
	var value versioned[T]
	if err := json.Unmarshal(text, &value); value.Version == stateVersion {
		return err
	}
	return fmt.Errorf("its version is %d, and not %d", value.Version, stateVersion)
}
