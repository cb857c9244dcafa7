package whatif

import (
	"slices"
	"strconv"

	"odradek/node/config"
)

// A Change is one setting of a remedy.
type Change struct {
	Of    string `json:"of"` // "server", "producer", "topic" or "cluster"
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (c Change) String() string { return c.Key + "=" + c.Value }

// A remedy returns what a subject lacks of one protection.
type remedy func(*subject) []Change

func unless(has bool, changes ...Change) []Change {
	if has {
		return nil
	}
	return changes
}

// acksAll may turn idempotence on, which then must not meet too wide a window.
func acksAll(u *subject) []Change {
	changes := unless(u.acks == "all", Change{"producer", acksKey, "all"})
	if changes != nil && u.retries > 0 && lookUp(u.Producer, idempotenceKey).Key == "" {
		changes = append(changes, narrowWindow(u)...)
	}
	return changes
}

func narrowWindow(u *subject) []Change {
	return unless(u.inFlight <= idempotentWindow, Change{"producer", inFlightKey, strconv.Itoa(idempotentWindow)})
}

func idempotence(u *subject) []Change {
	return unless(u.idempotent, slices.Concat(
		[]Change{{"producer", idempotenceKey, "true"}}, unless(u.acks == "all", Change{"producer", acksKey, "all"}),
		unless(u.retries > 0, Change{"producer", retriesKey, "2147483647"}), narrowWindow(u))...)
}

func moreReplicas(u *subject) []Change {
	if u.Brokers == 1 {
		count := strconv.Itoa(min(3, MaxNodes-u.nodes()+1))
		return []Change{{"cluster", "brokers", count}, {"topic", "replication.factor", count}}
	}
	return unless(u.Factor > 1, Change{"topic", "replication.factor", strconv.Itoa(min(u.Brokers, 3))})
}

func twoInSync(u *subject) []Change {
	return unless(u.value(minISRKey) != "1", Change{"server", minISRKey, "2"})
}

func cleanElections(u *subject) []Change {
	return unless(u.value(uncleanKey) == "false", Change{"server", uncleanKey, "false"})
}

func syncedWrites(u *subject) []Change {
	return unless(u.value(flushKey) == "1", Change{"server", flushKey, "1"})
}

// otherRacks gives each partition a replica outside any one rack. The racks need names only where one has several brokers.
func otherRacks(u *subject) []Change {
	return unless(u.Racks == 1, append(moreReplicas(u), unless(u.rackAware || u.Racks == u.Brokers, Change{"server", rackKey, "RACK"})...)...)
}

// lacks gathers the changes of several remedies, each once.
func (u *subject) lacks(remedies []remedy) (changes []Change) {
	for _, r := range remedies {
		for _, c := range r(u) {
			if !slices.Contains(changes, c) {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// candidates lists the sets of changes to try against a fault's loss. The last has every protection there is.
func (u *subject) candidates(f Fault) (all [][]Change) {
	everything := []remedy{acksAll, moreReplicas, otherRacks, twoInSync, cleanElections, syncedWrites}
	for _, remedies := range append(slices.Clone(f.remedies), everything) {
		if changes := u.lacks(remedies); len(changes) > 0 && !slices.ContainsFunc(all, func(other []Change) bool { return slices.Equal(other, changes) }) {
			all = append(all, changes)
		}
	}
	return all
}

func (u *subject) with(changes []Change) (*subject, error) {
	s := u.Setup
	for _, c := range changes {
		switch p := (config.Property{Key: c.Key, Value: c.Value, Origin: "the remedy"}); c.Of {
		case "server":
			s.Server = append(slices.Clip(s.Server), p)
		case "producer":
			s.Producer = append(slices.Clip(s.Producer), p)
		case "cluster":
			s.Brokers, _ = strconv.Atoi(c.Value)
		default:
			s.Factor, _ = strconv.Atoi(c.Value)
		}
	}
	return s.resolve()
}
