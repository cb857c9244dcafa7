package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"odradek/node/client"
	"odradek/node/streams"
	"odradek/sim/internal/plan"
)

const (
	wrongResult = "wrong-result"
	customers   = 7
	// shopActs is about how often the clerk writes in a run.
	shopActs = 80
)

// The clerk writes the shop's inputs. When the faults have healed it waits for the
// results, has the instances shut down, and looks at the results once more.
type clerk struct {
	*agent
	tallies    *streams.Table[int32, int64]
	partitions int32
	exact      bool // no instance may repeat its output
	written    int
	books      *books // once all is written
	what       string
}

func (l *Workload) openShop() {
	partitions := l.plan.Topic(plan.ShopOrders).Partitions
	if partitions == 0 || l.plan.Topic(plan.ShopPayments).Partitions != partitions || l.plan.Topic(plan.ShopResults).Name == "" ||
		slices.ContainsFunc(l.plan.Topics, func(t plan.Topic) bool { return t.Grow > 0 }) {
		l.world.Fail("bad-plan", "streamers need the topics orders and payments with as many partitions each, and results; none may grow")
		return
	}
	c := &clerk{partitions: int32(partitions), what: "its last write", exact: !slices.ContainsFunc(l.plan.Streamers, func(s plan.Streamer) bool { return s.AtLeastOnce })}
	l.application.config = streams.Config{ApplicationID: plan.Shop, Guarantee: streams.ExactlyOnce, OnBadRecord: streams.DeadLetter, DeadLetterTopic: plan.ShopResults}
	l.application.config.Client.FetchMaxWait = 300 * time.Millisecond
	l.application.topology, c.tallies = shopTopology(l.plan.HasRegistry())
	c.agent = l.newAgent("clerk", plan.Client{Every: max(min(l.plan.Length/shopActs, time.Second), time.Millisecond), Timeout: time.Second}, client.Options{DeliveryTimeout: time.Hour}, c)
}

func (c *clerk) waiting() string { return c.what }

func (c *clerk) act() {
	switch app := &c.application; {
	case !c.winding:
		for range 1 + c.random.IntN(3) {
			c.write()
		}
	case c.what == "":
	case !c.oracle.Intact(): // so the instances may wait for ever for what is gone
		c.what = ""
		c.dismiss(func(s *streamer) { s.exit(0) })
	case c.unanswered > 0:
	case !app.dismissed:
		if c.what = c.missing(); c.what == "" {
			c.what = c.unsettled()
		}
		if c.what == "" {
			c.what = "the streamers to shut down"
			c.dismiss(func(s *streamer) { s.shutDown(0) })
		}
	case !slices.ContainsFunc(app.streamers, func(s *streamer) bool { return s.computer.Running() }):
		c.what = c.missing()
		c.oracle.Note(plan.StreamJudged, 0)
	}
}

func (c *clerk) dismiss(end func(*streamer)) {
	c.application.dismissed = true
	c.world.After(0, func() {
		for _, s := range c.application.streamers {
			if s.computer.Running() {
				end(s)
			}
		}
	})
}

func (c *clerk) write() {
	c.written++
	topic, r := plan.ShopOrders, streams.Record[string, string]{Key: fmt.Sprint("customer", c.random.IntN(customers)), Value: strconv.Itoa(c.written), TimestampMs: c.env.Clock.WallMs()}
	if draw := c.random.IntN(30); draw == 0 {
		r.Value = "no number " + r.Value
	} else if draw < 12 {
		topic = plan.ShopPayments
	}
	raw, to, err := streams.Topic[string, string]{Name: topic}.Encode(r, c.partitions)
	if c.unanswered++; err == nil {
		err = c.client.Produce(to, []client.Record{raw}, func(client.Ack) { c.unanswered-- }) // the books go by the log
	}
	if err != nil {
		c.fail("refused", "produce: %v", err)
	}
}

// missing names a result that has yet to come, and fails the run for one that should not have.
func (c *clerk) missing() string {
	orders, payments := c.oracle.StableRecords(plan.ShopOrders), c.oracle.StableRecords(plan.ShopPayments)
	if len(orders) == 0 || len(payments) == 0 {
		return "its topics"
	}
	if c.books == nil {
		c.books = &books{}
		for i := range orders {
			c.books.reckon(orders[i], payments[i])
		}
	}
	seen, tallied := map[string]int{}, map[string]int64{}
	for _, r := range slices.Concat(c.oracle.StableRecords(plan.ShopResults)...) {
		key, result := string(r.Key), string(r.Key)+": "+string(r.Value)
		switch seen[result]++; {
		case strings.HasPrefix(key, "kind"):
			count, _ := strconv.ParseInt(string(r.Value), 10, 64)
			if c.exact && count <= tallied[key] {
				c.fail(wrongResult, "%q follows a tally of %d", result, tallied[key])
			}
			tallied[key] = max(tallied[key], count)
		case !slices.Contains(c.books.results, result):
			c.fail(wrongResult, "the inputs do not give %q", result)
		case c.exact && seen[result] > 1:
			c.fail(wrongResult, "%q is committed twice", result)
		}
	}
	for kind, want := range c.books.tallies {
		if key := tallyKey(int32(kind)); tallied[key] < want {
			return fmt.Sprintf("the tally of %s to go from %d to %d", key, tallied[key], want)
		} else if c.exact && tallied[key] > want {
			c.fail(wrongResult, "%s has the tally %d, for %d orders", key, tallied[key], want)
		}
	}
	if i := slices.IndexFunc(c.books.results, func(result string) bool { return seen[result] == 0 }); i >= 0 {
		return fmt.Sprintf("the result %q", c.books.results[i])
	}
	return ""
}

// unsettled says what keeps the instances from being at rest, with their state readable.
func (c *clerk) unsettled() string {
	if status := streams.StatusOf(&c.application); status.Running != 2*int(c.partitions) || status.Restoring > 0 || status.Lag > 0 {
		return fmt.Sprintf("the tasks to settle, at %+v", status)
	}
	for kind, want := range c.books.tallies {
		if got, _, err := c.tallies.Get(&c.application, int32(kind)); err != nil || got < want || c.exact && got > want {
			return fmt.Sprintf("a query to give the tally %d, and not %d, %v", want, got, err)
		}
	}
	return ""
}
