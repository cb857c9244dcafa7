package sim

import (
	"time"

	"odradek/sim/internal/workload"
)

// A Toll is what a run has cost its producers, whether or not their settings allow it.
type Toll struct {
	// Acknowledged counts the records that a producer took for delivered, which with
	// acks=0 is all that it sent. Lost counts those of them that the final logs lack.
	Acknowledged, Lost int
	// Duplicates counts the copies of records beyond the first.
	Duplicates int
	// Outage is the longest from the sending of a batch until its partition acknowledged any that it kept.
	Outage time.Duration
}

// Measure is [Run] with the toll.
func Measure(p Plan, options Options) (result Result, toll Toll) {
	r := newRun(p.plan, options)
	result = r.play()
	r.testifyAnyway()
	for _, history := range r.workload.History.Partitions {
		d := r.workload.Delivery(history)
		toll.Acknowledged += d.Acknowledged
		toll.Lost += workload.Records(d.Lost)
		toll.Duplicates += workload.Records(d.Repeated)
		toll.Outage = max(toll.Outage, d.Outage)
	}
	return result, toll
}

// testifyAnyway gives the histories their logs, which those of a run that was cut short lack.
func (r *run) testifyAnyway() {
	for _, history := range r.workload.History.Partitions {
		history.Truncations = nil
	}
	r.oracle.Testify(r.workload.Partition)
}
