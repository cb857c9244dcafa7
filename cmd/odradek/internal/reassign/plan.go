package reassign

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/jsonfile"
)

// anyDir leaves a replica's log directory to its broker.
const anyDir = "any"

// A Plan is the brokers of some partitions, the preferred leader first.
type Plan map[client.Partition][]int32

// ReadPlan reads a --reassignment-json-file.
func ReadPlan(name string) (Plan, error) {
	entries, err := jsonfile.ReadPartitions(name)
	if err != nil {
		return nil, err
	}
	plan := Plan{}
	for _, p := range client.Sorted(entries) {
		if plan[p], err = replicasOf(entries[p]); err != nil {
			return nil, fmt.Errorf("%s: %s %w", name, p, err)
		}
	}
	return plan, nil
}

func replicasOf(entry jsonfile.Entry) (replicas []int32, err error) {
	if len(entry.Replicas) == 0 || slices.Contains(entry.Replicas, nil) {
		return nil, fmt.Errorf("needs %q, a list of broker ids", "replicas")
	}
	for _, id := range entry.Replicas {
		if slices.Contains(replicas, *id) {
			return nil, fmt.Errorf("has broker %d twice", *id)
		}
		replicas = append(replicas, *id)
	}
	if entry.LogDirs != nil && len(entry.LogDirs) != len(replicas) {
		return nil, fmt.Errorf(`has %d "replicas" but %d "log_dirs"`, len(replicas), len(entry.LogDirs))
	}
	for _, dir := range entry.LogDirs {
		if !strings.EqualFold(strings.TrimSpace(dir), anyDir) {
			return nil, fmt.Errorf("names the log directory %q, but this release cannot choose one: write %q", dir, anyDir)
		}
	}
	return replicas, nil
}

// String is the plan as a file has it.
func (plan Plan) String() string {
	var entries []string
	for _, p := range client.Sorted(plan) {
		entry := jsonfile.Entry{Topic: p.Topic, Partition: &p.Index}
		for _, id := range plan[p] {
			entry.Replicas, entry.LogDirs = append(entry.Replicas, &id), append(entry.LogDirs, anyDir)
		}
		text, _ := json.Marshal(entry) // strings and integers cannot fail
		entries = append(entries, string(text))
	}
	return `{"version":1,"partitions":[` + strings.Join(entries, ",") + "]}"
}

func (plan Plan) topics() (names []string) {
	for _, p := range client.Sorted(plan) {
		names = append(names, p.Topic)
	}
	return slices.Compact(names)
}
