package checker

import (
	"slices"
	"strconv"
	"strings"
)

const (
	markerPrefix = "\x00marker "
	commitPrefix = markerPrefix + "commit "
	abortPrefix  = markerPrefix + "abort "
)

// Marker is the value that stands in a log for the end of a producer's transaction.
func Marker(producer int64, commit bool) string {
	if commit {
		return commitPrefix + strconv.FormatInt(producer, 10)
	}
	return abortPrefix + strconv.FormatInt(producer, 10)
}

func isMarker(value string) bool { return strings.HasPrefix(value, markerPrefix) }

// A fate is what a log makes of an offset.
type fate uint8

const (
	committed fate = iota // or in no transaction
	aborted
	open
	marker
)

// fatesIn gives each record of a transaction the fate of its producer's next marker.
func fatesIn(log []string, writers map[string]*Append) []fate {
	fates, next := make([]fate, len(log)), map[string]fate{}
	for offset, value := range slices.Backward(log) {
		if producer, ok := strings.CutPrefix(value, commitPrefix); ok {
			fates[offset], next[producer] = marker, committed
		} else if producer, ok := strings.CutPrefix(value, abortPrefix); ok {
			fates[offset], next[producer] = marker, aborted
		} else if w := writers[value]; w != nil && w.Transaction != nil {
			if fates[offset], ok = next[strconv.FormatInt(w.Transaction.Producer, 10)]; !ok {
				fates[offset] = open
			}
		}
	}
	return fates
}

func writersOf(appends []Append) map[string]*Append {
	writers := map[string]*Append{}
	for i := range appends {
		for _, value := range appends[i].Values {
			writers[value] = &appends[i]
		}
	}
	return writers
}

// everHad reports whether some era gives an offset that fate.
func (c *partitionCheck) everHad(offset int64, wanted fate) bool {
	return slices.ContainsFunc(c.eras, func(e era) bool { return offset >= 0 && offset < int64(len(e.fates)) && e.fates[offset] == wanted })
}

// mayPass reports whether a poll may leave some offsets out.
func (c *partitionCheck) mayPass(poll *Poll, from, to int64) bool {
	for offset := from; offset < to; offset++ {
		if _, compacted := slices.BinarySearch(c.Compacted, offset); !compacted && !c.everHad(offset, marker) && (!poll.Committed || !c.everHad(offset, aborted)) {
			return false
		}
	}
	return true
}

// checkIsolation judges a record that read_committed has let through.
func (c *partitionCheck) checkIsolation(poll *Poll, entry Entry, t *Transaction) {
	switch promised := t.Excuse == ""; {
	case !c.everHad(entry.Offset, committed) && c.everHad(entry.Offset, aborted), promised && t.Outcome == Failed:
		c.report(AbortedRead, "client %d read %.40q at offset %d, but %s is aborted", poll.Client, entry.Value, entry.Offset, t.Name)
	case !c.everHad(entry.Offset, committed) && c.everHad(entry.Offset, open), promised && poll.Return < t.Call:
		c.report(PrecommittedRead, "client %d read %.40q at offset %d while %s was open", poll.Client, entry.Value, entry.Offset, t.Name)
	}
}
