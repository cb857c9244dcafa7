//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"odradek/sim"
)

const (
	leadersPerBroker = 10
	// A fleet has formed by then, rests for a stretch, and then has another in which to fail over.
	formed, stretch = 10 * time.Second, 20 * time.Second
)

// compareFleets counts simulated time and bytes, so its figures are the same on any machine.
func compareFleets() error {
	fmt.Println("| Brokers | Partitions | Idle, bytes a second and broker | Fault | New leaders after, ms | Its traffic, kB a broker |\n|--:|--:|--:|---|--:|--:|")
	for _, brokers := range []int{3, 30} {
		for _, fault := range []string{"crash", "power-cut"} {
			if err := measureFleet(brokers, fault); err != nil {
				return err
			}
		}
	}
	return nil
}

// measureFleet strikes the active controller, which is a broker too. All settings are the defaults.
func measureFleet(brokers int, fault string) error {
	var text strings.Builder
	fmt.Fprintf(&text, "length %v\nnetwork delay=1ms\n", formed+2*stretch)
	for id := 1; id <= brokers; id++ {
		if fmt.Fprint(&text, "\nnode ", id); id > 3 {
			text.WriteString(" roles=broker")
		}
	}
	for i := range brokers {
		fmt.Fprintf(&text, "\ntopic t%d partitions=%d factor=3", i, leadersPerBroker)
	}
	fmt.Fprintf(&text, "\nproducer every=500ms\nat %v %s controller for %v\n", formed+stretch, fault, 2*stretch)
	plan, err := sim.ParsePlan("fleet", text.String())
	if err != nil {
		return err
	}

	var recovered time.Duration
	watch := func(app *sim.App) {
		app.Always("", func(s sim.State) error {
			leaderless := func(p sim.PartitionState) bool {
				return p.Leader < 0 || s.Nodes[p.Leader-1].Status != "serving" || p.Copies[p.Leader].Leader != p.Leader
			}
			if recovered == 0 && s.At > formed+stretch && !slices.ContainsFunc(s.Partitions, leaderless) {
				recovered = s.At
			}
			return nil
		})
	}
	bytesUntil := func(at time.Duration, app func(*sim.App)) float64 {
		return float64(sim.Run(plan, sim.Options{Until: &sim.Moment{Time: at}, App: app}).ControllerBytes) / float64(brokers)
	}
	rested := bytesUntil(formed+stretch-time.Millisecond, nil)
	idle, busy := rested-bytesUntil(formed, nil), bytesUntil(formed+2*stretch-time.Millisecond, watch)-rested
	if whole := sim.Run(plan, sim.Options{}); !whole.OK || recovered == 0 {
		return fmt.Errorf("%d brokers do not get over a %s: %v", brokers, fault, whole.Violations)
	}
	fmt.Printf("| %d | %d | %.0f | %s | %d | %.1f |\n", brokers, brokers*leadersPerBroker, idle/stretch.Seconds(), fault, (recovered - formed - stretch).Milliseconds(), busy/1000)
	return nil
}
