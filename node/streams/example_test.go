package streams_test

import (
	"fmt"
	"log"
	"time"

	"odradek/node/streams"
	"odradek/node/streams/serde"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Visits are counted by the minute, and each count is passed on once, when a later visit has closed its window.
func ExampleWindowedBy() {
	type visit = streams.Record[string, string]
	visits := streams.Topic[string, string]{Name: "visits"}
	counts := streams.Topic[streams.Windowed[string], int64]{Name: "counts", Key: streams.TimeWindowed(serde.String(), time.Minute)}
	b := streams.NewBuilder()
	minutes := streams.Tumbling(time.Minute).Grace(10 * time.Second).Final()
	streams.Count(streams.WindowedBy(streams.From(b, visits).GroupByKey(), minutes), "by-minute").Stream().To(counts)

	driver := must(streams.NewDriver(must(b.Build()), streams.Config{}, 1))
	for _, second := range []int64{1, 65, 59, 70, 30} {
		check(streams.Pipe(driver, visits, visit{Key: "/home", TimestampMs: 1000 * second}))
	}
	for _, r := range must(streams.Read(driver, counts)) {
		fmt.Printf("%+v: %d\n", r.Key, r.Value)
	}
	fmt.Println("late:", streams.StatusOf(driver).Late)
	// Output:
	// {Key:/home StartMs:0 EndMs:60000}: 2
	// late: 1
}

// Orders get the name that their customer has at the time.
func ExampleLeftJoinTable() {
	type order struct{ Customer, Item string }
	orders := streams.Topic[int64, order]{Name: "orders", Value: serde.JSON[order]()}
	names, labels := streams.Topic[string, string]{Name: "names"}, streams.Topic[string, string]{Name: "labels"}
	b := streams.NewBuilder()
	byCustomer := streams.SelectKey(streams.From(b, orders), func(_ int64, o order) string { return o.Customer })
	streams.LeftJoinTable(byCustomer, streams.TableFrom(b, names), "by-customer", func(o order, name *string) string {
		if name == nil {
			return o.Item + " for a stranger"
		}
		return o.Item + " for " + *name
	}).To(labels)

	driver := must(streams.NewDriver(must(b.Build()), streams.Config{}, 4))
	check(streams.Pipe(driver, names, streams.Record[string, string]{Key: "c1", Value: "the bakery"}))
	check(streams.Pipe(driver, orders, streams.Record[int64, order]{Key: 1, Value: order{"c1", "flour"}}, streams.Record[int64, order]{Key: 2, Value: order{"c2", "salt"}}))
	for _, r := range must(streams.Read(driver, labels)) {
		fmt.Println(r.Value)
	}
	// Output:
	// flour for the bakery
	// salt for a stranger
}

// A processor reports the sensors that have not been heard of since its last round.
func ExampleProcess() {
	type reading = streams.Record[string, string]
	readings, alarms := streams.Topic[string, string]{Name: "readings"}, streams.Topic[string, string]{Name: "alarms"}
	b := streams.NewBuilder()
	heard := streams.NewStore[string, bool](b, "heard", nil, serde.JSON[bool]())
	streams.Process(streams.From(b, readings), "watch", func(c *streams.Context, forward func(reading)) func(reading) error {
		sensors := heard.Open(c)
		c.Every(time.Minute, streams.WallClock, func(nowMs int64) error {
			for sensor, alive := range sensors.All() {
				if sensors.Put(sensor, false); !alive {
					sensors.Delete(sensor)
					forward(reading{Key: sensor, Value: "silent", TimestampMs: nowMs})
				}
			}
			return nil
		})
		return func(r reading) error {
			sensors.Put(r.Key, true)
			return nil
		}
	}, heard).To(alarms)

	driver := must(streams.NewDriver(must(b.Build()), streams.Config{}, 2))
	check(streams.Pipe(driver, readings, reading{Key: "cellar"}, reading{Key: "roof"}))
	check(driver.Advance(time.Minute))
	check(streams.Pipe(driver, readings, reading{Key: "roof"}))
	check(driver.Advance(time.Minute))
	for _, r := range must(streams.Read(driver, alarms)) {
		fmt.Println(r.Key, "is", r.Value, "at", r.TimestampMs)
	}
	// Output:
	// cellar is silent at 120000
}
