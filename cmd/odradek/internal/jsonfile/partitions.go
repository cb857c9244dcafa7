package jsonfile

import (
	"fmt"
	"strings"

	"odradek/cmd/odradek/internal/client"
)

// An Entry is an element of a file's "partitions". An election reads only the first two fields.
type Entry struct {
	Topic     string   `json:"topic"`
	Partition *int32   `json:"partition"`
	Replicas  []*int32 `json:"replicas"` // a null would otherwise pass for broker 0
	LogDirs   []string `json:"log_dirs"`
}

// ReadPartitions reads a file that lists partitions, at least one and each once.
func ReadPartitions(name string) (map[client.Partition]Entry, error) {
	var file struct {
		Version    *int32  `json:"version"`
		Partitions []Entry `json:"partitions"`
	}
	if err := Read(name, &file); err != nil {
		return nil, err
	}
	if err := checkVersion(name, file.Version); err != nil {
		return nil, err
	}
	if len(file.Partitions) == 0 {
		return nil, fmt.Errorf(`%s lists no "partitions"`, name)
	}
	entries := map[client.Partition]Entry{}
	for i, entry := range file.Partitions {
		if entry.Topic = strings.TrimSpace(entry.Topic); entry.Topic == "" || entry.Partition == nil || *entry.Partition < 0 {
			return nil, fmt.Errorf(`%s: entry %d of "partitions" needs a "topic", and a "partition" of 0 or more`, name, i+1)
		}
		p := client.Partition{Topic: entry.Topic, Index: *entry.Partition}
		if _, twice := entries[p]; twice {
			return nil, fmt.Errorf("%s lists %s twice", name, p)
		}
		entries[p] = entry
	}
	return entries, nil
}

// ReadTopics reads a file that lists topics, at least one and each once.
func ReadTopics(name string) ([]string, error) {
	var file struct {
		Version *int32 `json:"version"`
		Topics  []struct {
			Topic string `json:"topic"`
		} `json:"topics"`
	}
	if err := Read(name, &file); err != nil {
		return nil, err
	}
	if len(file.Topics) == 0 {
		return nil, fmt.Errorf(`%s lists no "topics"`, name)
	}
	var topics []string
	seen := map[string]bool{}
	for i, entry := range file.Topics {
		if entry.Topic = strings.TrimSpace(entry.Topic); entry.Topic == "" {
			return nil, fmt.Errorf(`%s: entry %d of "topics" needs a "topic"`, name, i+1)
		}
		if seen[entry.Topic] {
			return nil, fmt.Errorf("%s lists %s twice", name, entry.Topic)
		}
		topics, seen[entry.Topic] = append(topics, entry.Topic), true
	}
	return topics, checkVersion(name, file.Version)
}

func checkVersion(name string, version *int32) error {
	if version != nil && *version != 1 {
		return fmt.Errorf(`%s has "version" %d, and only 1 is known`, name, *version)
	}
	return nil
}
