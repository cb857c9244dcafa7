package shrink

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

const wide = `
node 1 roles=controller
node 2
node 3
node 4 roles=broker
node 5 roles=broker
set offsets.topic.replication.factor=4
topic orders partitions=2 factor=4
topic payments factor=3
at 1s crash node 2,5 for 1s
at 2s partition leader(payments-0) from node 4 for 1s
at 3s reassign orders-0 to 5,4
`

func TestNarrowingAimsEveryFaultAtThePartitionThatFailed(t *testing.T) {
	const cluster = "node 1\nnode 2\nnode 3\nset offsets.topic.replication.factor=2\ntopic orders partitions=2 factor=2\n"
	for failed, want := range map[string]string{
		"orders-1": cluster + `
at 1s crash node 2 for 1s
at 2s partition leader(orders-1) from node 1 for 1s
at 3s reassign orders-1 to 2,1`,
		"": cluster + `topic payments factor=2
at 1s crash node 2 for 1s
at 2s partition leader(payments-0) from node 1 for 1s
at 3s reassign orders-0 to 2,1`,
	} {
		s := Search{text: wide, Result: sim.Result{Failure: &sim.Failure{Partition: failed}}}
		narrow, err := plan.Parse("", want)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(narrow.String(), s.narrowed()[0].String()); diff != "" {
			t.Errorf("after a failure of %q, -want +got:\n%s", failed, diff)
		}
		if s.OnlyFaults = true; s.narrowed() != nil {
			t.Error("an app's cluster was narrowed")
		}
	}
}
