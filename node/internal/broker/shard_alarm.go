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
type alarms []alarm

type alarm struct {
	at        env.Time
	partition *partition
}

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].at < a[j].at }
func (a alarms) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *alarms) Push(x any)        { *a = append(*a, x.(alarm)) }

func (a *alarms) Pop() any {
	last := (*a)[len(*a)-1]
	(*a)[len(*a)-1], *a = alarm{}, (*a)[:len(*a)-1]
	return last
}

func (a *alarms) set(p *partition, at env.Time) {
	if at = max(at, 1); at != env.Never && (p.alarmAt == 0 || at < p.alarmAt) {
		p.alarmAt = at
		heap.Push(a, alarm{at, p})
	}
}

func (s *shard) Deadline() env.Time {
	if s.state >= closing {
		return env.Never
	}
	deadline := s.syncs.deadline()
	if len(s.alarms) > 0 {
		deadline = min(deadline, s.alarms[0].at)
	}
	for _, f := range s.feeds {
		deadline = min(deadline, f.deadline)
	}
	return deadline
}

// expire notes whose time has come. Flush then acts on it.
func (s *shard) expire() {
	now := s.env.Clock.Now()
	s.syncs.expire(now)
	for len(s.alarms) > 0 && s.alarms[0].at <= now {
		if due := heap.Pop(&s.alarms).(alarm); due.at == due.partition.alarmAt {
			due.partition.alarmAt = 0
			s.touch(due.partition)
		}
	}
	for _, f := range s.feeds {
		s.expireFeed(f, now)
	}
}
