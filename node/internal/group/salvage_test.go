package group

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"pgregory.net/rapid"
)

func TestWhatALossLeavesOfAGroupGivesNoPartitionTwoOwners(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newTable(t)
		var written []entry
		for _, call := range []string{"a beat", "b beat", "a beat owns=0,1,2,3", "a beat owns=2,3", "b beat", "a quit", "b beat owns=0,1"} {
			s.play(t, &datadriven.TestData{Input: call})
			written = append(written, s.log...)
		}
		s.log = slices.DeleteFunc(written, func(entry) bool { return rapid.IntRange(0, 3).Draw(r, "lost") > 0 })
		told := s.play(t, &datadriven.TestData{Input: "failover\nc beat"})
		if !strings.Contains(told, "c: epoch") {
			r.Fatalf("a new member is told: %s", told)
		}
		before, _ := s.coordinator.groups.Get("g")
		s.play(t, &datadriven.TestData{Input: "failover"})
		after, _ := s.coordinator.groups.Get("g")
		if was, is := before.consumer.members.Keys(), after.consumer.members.Keys(); !slices.Equal(was, is) {
			r.Fatalf("a load made %v of the members %v", is, was)
		}
		for _, m := range after.consumer.members.Values() {
			for _, h := range slices.Concat(m.assigned, m.revoking) {
				if owner := after.consumer.owners[h.partition]; owner != m {
					r.Fatalf("%s and %s hold partition %d", m.id, owner.id, h.index)
				}
			}
		}
	})
}

func TestADismissedGroupKeepsItsOffsets(t *testing.T) {
	for _, lost := range []keyKind{epochKey, progressKey} {
		s := newTable(t)
		s.play(t, &datadriven.TestData{Input: "a beat\na commit partition=0\n" + strings.Repeat("wait 5s\na beat owns=0,1,2,3\n", 20)})
		s.log = slices.DeleteFunc(s.log, func(e entry) bool { return keyKind(e.Key[1]) == lost })
		if told := s.play(t, &datadriven.TestData{Input: "failover\nwait 11s\nfailover\nwait 11s\nb look"}); !strings.Contains(told, "7") {
			t.Errorf("without its record of kind %d: %s", lost, told)
		}
	}
}

// Any two of the group's records are of any earlier moment.
func TestWhatALossLeavesOfAGroupLeavesNoPartitionUnread(t *testing.T) {
	s := newTable(t)
	var written []entry
	for _, call := range []string{"a beat", "b beat", "a beat owns=0,1,2,3", "a beat owns=2,3", "b beat", "c beat", "a beat", "b beat", "c beat", "b quit", "a beat", "c beat"} {
		s.play(t, &datadriven.TestData{Input: call})
		for _, e := range s.log {
			if !slices.ContainsFunc(written, func(old entry) bool { return bytes.Equal(old.Key, e.Key) && bytes.Equal(old.Value, e.Value) }) {
				written = append(written, e)
			}
		}
	}
	whole := s.log
	for i, first := range written {
		for j, second := range written[:i+1] {
			s.log = append(slices.Clone(whole), first, second)
			s.failOver(t)
			g, _ := s.coordinator.groups.Get("g")
			for range 4 { // nobody joins, for that would make a new target
				for _, m := range g.consumer.members.Values() {
					s.actors[m.id].epoch = m.epoch
					s.play(t, &datadriven.TestData{Input: m.id + " beat"})
				}
			}
			if read := len(g.consumer.owners); g.consumer.members.Len() > 0 && read != 4 {
				t.Errorf("with records %d and %d again, its members read %d of 4 partitions", i, j, read)
			}
		}
	}
}
