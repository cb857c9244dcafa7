package reassign

import (
	"testing"

	"odradek/cmd/odradek/internal/client"
)

func TestProgressGoesByBytesIfTheBrokersTellThem(t *testing.T) {
	arrived, underWay := client.Partition{Topic: "t"}, client.Partition{Topic: "t", Index: 1}
	plan := Plan{arrived: {2}, underWay: {2}}
	moves, moving := movesOf(plan, Plan{arrived: {1}, underWay: {1}}, nil), map[client.Partition]client.Reassignment{underWay: {}}
	z := sizes{arrived: {2: 1 << 20}, underWay: {1: 3 << 20, 2: 2 << 20}}
	if share, text := progress(plan, moves, moving, z); share != 0.75 || text != "1 of 2 partitions, 3.0 MiB of 4.0 MiB" {
		t.Errorf("got %v and %q", share, text)
	}
	if share, text := progress(plan, moves, moving, nil); share != 0.5 || text != "1 of 2 partitions" {
		t.Errorf("without sizes, got %v and %q", share, text)
	}
}
