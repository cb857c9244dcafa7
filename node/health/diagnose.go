package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// flapping is how many departures in a quarter of an hour are no longer a restart or two.
	flapping = 3
	// examples is how many partitions a problem names.
	examples = 3
)

// An Answer is a broker's to [Request], or why there is none.
type Answer struct {
	Response *kmsg.DescribeLogDirsResponse
	Err      error
}

// A Report is the verdict. A cluster without Problems is well.
type Report struct {
	Cluster    string   `json:"cluster"`
	Controller int32    `json:"controller"` // -1 if no broker tells
	Brokers    int      `json:"brokers"`
	Topics     int      `json:"topics"`
	Partitions int      `json:"partitions"`
	Problems   []string `json:"problems"` // the gravest first
}

// Diagnose takes the metadata of all topics, and an answer for each of its brokers.
func Diagnose(metadata *kmsg.MetadataResponse, answers map[int32]Answer) Report {
	r := Report{Controller: -1, Brokers: len(metadata.Brokers), Topics: len(metadata.Topics), Problems: []string{}}
	if metadata.ClusterID != nil {
		r.Cluster = *metadata.ClusterID
	}
	lagging := r.judgePartitions(metadata)
	vitals, departures := map[int32]Vitals{}, map[int32]int{}
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		v := r.judgeBroker(id, answers[id])
		if vitals[id] = v; !v.Adrift {
			r.Controller = max(r.Controller, v.Controller)
		}
		for _, other := range slices.Sorted(maps.Keys(v.Departures)) {
			departures[other] = max(departures[other], v.Departures[other])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(lagging)) {
		if _, listed := answers[id]; listed {
			r.note("broker %d is out of sync in %s%s", id, some(lagging[id]), pauses(vitals[id]))
		} else {
			r.note("broker %d is down or fenced, and is missing from %s", id, some(lagging[id]))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(departures)) {
		if departures[id] >= flapping {
			r.note("broker %d flaps: it has left the ISR %d times in 15 minutes%s", id, departures[id], pauses(vitals[id]))
		}
	}
	return r
}

func (r *Report) note(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// judgePartitions returns those in which each broker is out of sync.
func (r *Report) judgePartitions(metadata *kmsg.MetadataResponse) map[int32][]string {
	var leaderless []string
	lagging := map[int32][]string{}
	for _, t := range metadata.Topics {
		r.Partitions += len(t.Partitions)
		for _, p := range t.Partitions {
			if t.Topic == nil || p.Leader >= 0 && len(p.ISR) == len(p.Replicas) {
				continue
			}
			name := fmt.Sprint(*t.Topic, "-", p.Partition)
			if p.Leader < 0 {
				leaderless = append(leaderless, name)
			}
			for _, id := range p.Replicas {
				if !slices.Contains(p.ISR, id) {
					lagging[id] = append(lagging[id], name)
				}
			}
		}
	}
	if leaderless != nil {
		r.note("no broker leads %s", some(leaderless))
	}
	return lagging
}

func (r *Report) judgeBroker(id int32, a Answer) Vitals {
	if a.Err != nil {
		r.note("broker %d does not answer: %v", id, a.Err)
		return Vitals{Controller: -1}
	}
	v := Of(a.Response)
	if v.Adrift {
		r.note("broker %d cannot reach a controller", id)
	}
	for _, dir := range a.Response.Dirs {
		if dir.ErrorCode == kerr.KafkaStorageError.Code {
			r.note("the directory %s of broker %d has failed", dir.Dir, id)
		}
	}
	for _, dir := range v.FullDirs {
		r.note("the directory %s of broker %d is full, and takes no records", dir, id)
	}
	if v.Damaged != nil {
		r.note("broker %d has a damaged batch in %s", id, some(v.Damaged))
	}
	return v
}

func some(partitions []string) string {
	switch n := len(partitions); {
	case n == 1:
		return partitions[0]
	case n > examples:
		return fmt.Sprintf("%d partitions, such as %s", n, strings.Join(partitions[:examples], ", "))
	}
	return strings.Join(partitions, ", ")
}

func pauses(v Vitals) string {
	if len(v.PausesMs) == 0 {
		return ""
	}
	var lengths []string
	for _, ms := range v.PausesMs[max(len(v.PausesMs)-5, 0):] {
		lengths = append(lengths, (time.Duration(ms) * time.Millisecond).Round(time.Second/10).String())
	}
	return "; its process has stood still for " + strings.Join(lengths, ", ")
}
