package oracle

import (
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// InTheFarCluster ends what is said of that one.
const InTheFarCluster = " (in the far cluster)"

// A scene is the world as one cluster's oracle speaks to it. Two clusters have nodes and partitions of the same names.
type scene struct {
	*world.World
	plan *plan.Plan
}

func (s scene) Fail(kind, format string, args ...any) {
	if s.plan.IsFar {
		format += InTheFarCluster
	}
	s.World.Fail(kind, format, args...)
}

func (s scene) Tracef(who, format string, args ...any) {
	if who == "sim" {
		who = s.plan.Label(who)
	}
	s.World.Tracef(who, format, args...)
}
