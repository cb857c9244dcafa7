package simulation

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"odradek/node/client"
	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

func TestAThrottledMoveTakesItsBytesOverItsRate(t *testing.T) {
	const batches, batchBytes, rate, start = 200, 2000, 20_000, 5 * time.Second
	orders := client.Partition{Topic: "orders"}
	// One second's worth is on credit.
	throttled := batches*batchBytes*time.Second/rate - time.Second
	for side, want := range map[string]time.Duration{"leader": throttled, "follower": throttled, "neither": 0} {
		text := "length 1m\nnode 1\nnode 2 roles=broker\nset replica.fetch.max.bytes=1\ntopic orders replicas=1"
		if want > 0 {
			text += fmt.Sprintf(" %s.replication.throttled.replicas=*\nset %[1]s.replication.throttled.rate=%d", side, rate)
		}
		plan, err := sim.ParsePlan(side, fmt.Sprintf("%s\nat %v reassign orders-0 to 1,2\nthen end when isr-grew", text, start))
		rig.Must(t, err)
		var took time.Duration
		result := sim.Run(plan, sim.Options{App: func(app *sim.App) {
			app.Client(client.Options{}, 0, func(c *client.Client) {
				for range batches {
					rig.Must(t, c.Produce(orders, []client.Record{{Value: make([]byte, batchBytes)}}, func(client.Ack) {}))
				}
			})
			app.Always("The move is timed.", func(state sim.State) error {
				if took == 0 && slices.ContainsFunc(state.Partitions, func(p sim.PartitionState) bool { return len(p.ISR) == 2 }) {
					took = app.Now() - start
				}
				return nil
			})
		}})
		if !result.OK || took <= 0 || (took-want).Abs() > throttled/10 {
			t.Errorf("with a throttle on %s the move took %v, want about %v; %v", side, took, want, result.Violations)
		}
	}
}
