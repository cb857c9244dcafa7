package sim_test

import (
	"fmt"
	"log"
	"time"

	"odradek/node/client"
	"odradek/sim"
)

// A shop that is content with acks=1 loses an order when the leader is cut off from its followers.
// Package simtest draws such faults by itself.
func ExampleApp() {
	plan, err := sim.ParsePlan("shop", `
		length 6s
		node 1
		node 2
		node 3
		set broker.session.timeout.ms=1000 broker.heartbeat.interval.ms=300
		topic orders factor=3
		at 2s isolate leader(orders-0) for 4s`)
	if err != nil {
		log.Fatal(err)
	}
	for _, acks := range []client.Acks{client.AcksAll, client.AcksLeader} {
		result := sim.Run(plan, sim.Options{App: func(app *sim.App) {
			orders, confirmed := client.Partition{Topic: "orders"}, 0
			app.Client(client.Options{Acks: acks}, 100*time.Millisecond, func(c *client.Client) {
				_ = c.Produce(orders, []client.Record{{Value: []byte("an order")}}, func(ack client.Ack) {
					if ack.Err == nil {
						confirmed++
					}
				})
			})
			app.Eventually("No confirmed order is lost.", func(sim.State) error {
				if stored := len(app.Committed(orders)); stored < confirmed || confirmed == 0 {
					return fmt.Errorf("%d were confirmed, and %d are stored", confirmed, stored)
				}
				return nil
			})
		}})
		if result.OK {
			fmt.Printf("acks=%v: ok\n", acks)
		} else {
			fmt.Printf("acks=%v breaks: %s\n", acks, result.Failure.Promise)
		}
	}
	// Output:
	// acks=all: ok
	// acks=1 breaks: No confirmed order is lost.
}
