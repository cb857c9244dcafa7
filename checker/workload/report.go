package workload

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"odradek/checker"
)

// A Report is the verdict on a recording. Every promise was kept if it has no Violations.
type Report struct {
	Progress
	// Violations are the checker's: the first of each kind in each partition.
	Violations []checker.Violation
	// Lost records were acknowledged and are not in the log. Duplicated ones are there
	// more than once. Reordered ones lie before one that their producer had sent earlier.
	Lost, Duplicated, Reordered []Harm
	// TopicGone says that the cluster no longer knows the topic, so all is lost.
	TopicGone bool
	// LongestWait is the most that an acknowledgement took.
	LongestWait time.Duration
}

// A Harm is the records of one partition that met the same fate.
type Harm struct {
	Partition int `json:"partition"`
	Records   int `json:"records"`
	// FirstOffset and LastOffset bound where they were acknowledged if they are lost, and else where they are.
	FirstOffset int64 `json:"first_offset"`
	LastOffset  int64 `json:"last_offset"`
	// FirstSent and LastSent bound when they were sent.
	FirstSent time.Time `json:"first_sent"`
	LastSent  time.Time `json:"last_sent"`
}

// add takes records in the order of their sending.
func (h *Harm) add(offset int64, sent time.Time) {
	if h.Records++; h.Records == 1 {
		h.FirstOffset, h.LastOffset, h.FirstSent = offset, offset, sent
	}
	h.FirstOffset, h.LastOffset, h.LastSent = min(h.FirstOffset, offset), max(h.LastOffset, offset), sent
}

func (r *Recording) judge(report Report) (Report, error) {
	unjudged := Report{Progress: report.Progress}
	var doubt error
	for _, v := range checker.Check(&r.history) {
		if v.Kind == checker.Undecided || v.Kind == checker.BadHistory {
			doubt = errors.New(v.Message)
		} else {
			report.Violations = append(report.Violations, v)
		}
	}
	for i, p := range r.history.Partitions {
		r.tally(i, &report)
		if !slices.ContainsFunc(p.Appends, func(a checker.Append) bool { return a.Client != sealer && a.Outcome == checker.Acknowledged }) {
			doubt = fmt.Errorf("partition %d acknowledged no record", i)
		}
	}
	if len(report.Violations) == 0 && doubt != nil {
		return unjudged, doubt
	}
	return report, nil
}

// tally counts all the harm in a partition, of which the checker names only the first.
func (r *Recording) tally(partition int, report *Report) {
	p := r.history.Partitions[partition]
	offsets, repeats := make(map[string]int64, len(p.Log)), map[string]int64{}
	for offset, value := range p.Log {
		if _, seen := offsets[value]; seen {
			repeats[value] = int64(offset)
		} else {
			offsets[value] = int64(offset)
		}
	}
	lost, duplicated, reordered := Harm{Partition: partition}, Harm{Partition: partition}, Harm{Partition: partition}
	highest := map[int]int64{} // by producer
	for _, a := range p.Appends {
		sent := r.began.Add(time.Duration(a.Call))
		if again, repeated := repeats[a.Values[0]]; repeated {
			duplicated.add(again, sent)
		}
		if a.Outcome != checker.Acknowledged || a.Client == sealer {
			continue
		}
		report.LongestWait = max(report.LongestWait, time.Duration(a.Return-a.Call))
		switch offset, stored := offsets[a.Values[0]]; {
		case !stored:
			lost.add(a.Offset, sent)
		case offset < highest[a.Client]:
			reordered.add(offset, sent)
		default:
			highest[a.Client] = offset
		}
	}
	report.Lost, report.Duplicated, report.Reordered = ifAny(report.Lost, lost), ifAny(report.Duplicated, duplicated), ifAny(report.Reordered, reordered)
}

func ifAny(all []Harm, h Harm) []Harm {
	if h.Records == 0 {
		return all
	}
	return append(all, h)
}
