package sim_test

import (
	"testing"

	"odradek/sim"
)

func BenchmarkSwarm(b *testing.B) {
	var seed uint64
	var events int64
	for b.Loop() {
		seed++
		events += sim.Run(sim.Scenarios()[0].Plan(seed), sim.Options{}).Events
	}
	b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
}
