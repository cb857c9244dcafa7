package shop

import (
	"fmt"
	"testing"
	"time"

	"odradek/node/client"
	"odradek/sim"
	"odradek/sim/simtest"
)

const cluster = `
length 5s
node 1
node 2
node 3
topic orders factor=3 min.insync.replicas=2
`

func shop(options client.Options) func(*sim.App) {
	return func(app *sim.App) { // before each run
		orders, placed, confirmed := client.Partition{Topic: "orders"}, 0, []string{}
		app.Client(options, 200*time.Millisecond, func(c *client.Client) {
			placed++
			order := fmt.Sprint("order ", placed)
			_ = c.Produce(orders, []client.Record{{Value: []byte(order)}}, func(ack client.Ack) {
				if ack.Err == nil {
					confirmed = append(confirmed, order)
				}
			})
		})
		app.Eventually("Each confirmed order is stored once.", func(sim.State) error {
			copies := map[string]int{}
			for _, record := range app.Committed(orders) {
				copies[string(record.Value)]++
			}
			for _, order := range confirmed {
				if copies[order] != 1 {
					return fmt.Errorf("%s is stored %d times", order, copies[order])
				}
			}
			return nil
		})
	}
}

func TestIdempotentShop(t *testing.T) {
	simtest.Check(t, simtest.Plans(t, cluster), shop(client.Options{}))
}

// This one fails.
func TestCarelessShop(t *testing.T) {
	simtest.Check(t, simtest.Plans(t, cluster), shop(client.Options{NoIdempotence: true, Retries: 10}))
}
