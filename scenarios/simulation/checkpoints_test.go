package simulation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"odradek/node/client"
	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

func TestACrowdedShardSpreadsItsSmallCheckpointsOverIntervals(t *testing.T) {
	const small, large = 1099, "payments-99"
	plan, err := sim.ParsePlan("crowded", "length 35s\nnode 1 shards=1\nset log.flush.offset.checkpoint.interval.ms=10000\ntopic orders partitions=1000\ntopic payments partitions=100")
	rig.Must(t, err)
	var trace strings.Builder
	result := sim.Run(plan, sim.Options{Trace: &trace, App: func(app *sim.App) {
		app.Client(client.Options{}, 0, func(c *client.Client) {
			for i, size := range append(slices.Repeat([]int{10}, small), 100_000) {
				to := client.Partition{Topic: []string{"orders", "payments"}[i/1000], Index: int32(i % 1000)}
				rig.Must(t, c.Produce(to, []client.Record{{Value: make([]byte, size)}}, func(client.Ack) {}))
			}
		})
	}})
	var rounds [4][]string // of the partitions, by tens of seconds
	for _, match := range regexp.MustCompile(`(\d+)\.\d+ node1/shard-0 +rename \S+/(\w+-\d+)/recovery-point.tmp`).FindAllStringSubmatch(trace.String(), -1) {
		second, err := strconv.Atoi(match[1])
		rig.Must(t, err)
		rounds[min(second/10, 3)] = append(rounds[min(second/10, 3)], match[2])
	}
	if !result.OK || len(rounds[1]) != 1001 || len(rounds[2]) != 99 || !slices.Contains(rounds[1], large) {
		t.Errorf("the rounds have %d and %d, want 1,000 and the large one, and then the rest; %v", len(rounds[1]), len(rounds[2]), result.Violations)
	}
}
