package workload

import (
	"math"
	"slices"
	"time"

	"odradek/checker"
	"odradek/node/client"
)

// A Delivery is what became of the records that were sent to a partition, whether or not the settings allow it.
type Delivery struct {
	// Acknowledged counts the records that their producer took for delivered.
	// With acks=0 it does so once they are on their way.
	Acknowledged int
	// Lost is the appends of such records that the final log lacks, and Repeated
	// has any append once for each copy too many. Both are in the order of their calls.
	Lost, Repeated []*checker.Append
	// Outage is the longest from the sending of a batch until the partition
	// acknowledged any that it kept. The time before its first answer does not count.
	Outage time.Duration
}

// ClientName is the host of the client with that number in the history.
func (l *Workload) ClientName(number int) string { return l.agents[number].host.Name }

// Delivery compares a history with its final log. In a run that ended before its audit, a missing
// record may yet have come, so it is only lost if another has its offset.
func (l *Workload) Delivery(p *checker.Partition) (d Delivery) {
	audited := l.ends != nil
	copies := make(map[string]int, len(p.Log))
	for _, value := range p.Log {
		copies[value]++
	}
	var kept []checker.Time
	first := checker.Time(math.MaxInt64) // acknowledgement
	for i := range p.Appends {
		a := &p.Appends[i]
		stored := copies[a.Values[0]]
		for range stored - 1 {
			d.Repeated = append(d.Repeated, a)
		}
		hoped := a.Outcome == checker.Unknown && l.agents[a.Client].acks == client.AcksNone && audited
		if a.Outcome != checker.Acknowledged && a.Outcome != checker.Written && !hoped {
			continue
		}
		if a.Return > 0 {
			first = min(first, a.Return)
		}
		switch d.Acknowledged += len(a.Values); {
		case stored > 0:
			kept = append(kept, a.Return)
		case audited || a.Offset < int64(len(p.Log)):
			d.Lost = append(d.Lost, a)
		}
	}
	slices.Sort(kept)
	for _, a := range p.Appends {
		if next, _ := slices.BinarySearch(kept, a.Call); a.Call > first {
			until := l.world.Now()
			if next < len(kept) {
				until = l.oracle.When(kept[next])
			}
			d.Outage = max(d.Outage, until.Sub(l.oracle.When(a.Call)))
		}
	}
	return d
}

// Records counts those of some appends.
func Records(appends []*checker.Append) (count int) {
	for _, a := range appends {
		count += len(a.Values)
	}
	return count
}
