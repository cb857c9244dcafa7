package broker

import (
	"container/heap"

	"odradek/node/env"
)

// alarms is a heap of the partitions that want to be looked at by some time: for
// flush.ms, a producer's timeout, a follower's lag, or another try at fetching.
//
// A deadline that is put off stays as it was. The partition is then looked at
// early, and sets its alarm again, so a busy one costs the heap nothing.
type alarms struct {
	kind alarmKind
	heap alarmHeap
}

// An alarmKind has a heap of its own, or each short alarm would push a long one anew.
type alarmKind int

const (
	touchAlarm alarmKind = iota // the next Flush sees to the partition
	lookAlarm                   // see tidying
	alarmKinds
)

type alarm struct {
	at        env.Time
	partition *partition
}

type alarmHeap []alarm

func (a alarmHeap) Len() int           { return len(a) }
func (a alarmHeap) Less(i, j int) bool { return a[i].at < a[j].at }
func (a alarmHeap) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *alarmHeap) Push(x any)        { *a = append(*a, x.(alarm)) }

func (a *alarmHeap) Pop() any {
	last := (*a)[len(*a)-1]
	(*a)[len(*a)-1], *a = alarm{}, (*a)[:len(*a)-1]
	return last
}

func (a *alarms) set(p *partition, at env.Time) {
	if at = max(at, 1); at != env.Never && (p.alarmAt[a.kind] == 0 || at < p.alarmAt[a.kind]) {
		p.alarmAt[a.kind] = at
		heap.Push(&a.heap, alarm{at, p})
	}
}

func (a *alarms) deadline() env.Time {
	if len(a.heap) == 0 {
		return env.Never
	}
	return a.heap[0].at
}

// due takes off the next partition whose time has come, or returns nil.
func (a *alarms) due(now env.Time) *partition {
	for a.deadline() <= now {
		if first := heap.Pop(&a.heap).(alarm); first.at == first.partition.alarmAt[a.kind] {
			first.partition.alarmAt[a.kind] = 0
			return first.partition
		}
	}
	return nil
}

func (s *shard) Deadline() env.Time {
	if s.state >= closing {
		return env.Never
	}
	deadline := min(s.syncs.deadline(), s.alarms.deadline(), s.looks.deadline(), s.scrubDeadline())
	for _, f := range s.feeds {
		deadline = min(deadline, f.deadline)
	}
	for _, c := range s.couriers {
		deadline = min(deadline, c.deadline)
	}
	return deadline
}

// expire notes whose time has come. Flush then acts on it.
func (s *shard) expire() {
	now := s.env.Clock.Now()
	s.syncs.expire(now, s.settings.CheckpointInterval)
	for p := s.alarms.due(now); p != nil; p = s.alarms.due(now) {
		s.touch(p)
	}
	for range choresPerSlice {
		if p := s.looks.due(now); p != nil {
			s.tidy(p)
		}
	}
	for _, f := range s.feeds {
		s.expireFeed(f, now)
	}
	s.dropCouriers(func(c *courier) bool { return now >= c.deadline })
}
