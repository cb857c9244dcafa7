package plan

import (
	"errors"
	"fmt"
	"slices"
)

// A processKind is a kind of client whose processes a step can name by number, to crash, restart, pause and start them.
// A new one needs a row in [processKinds], and a call of the workload's addProcess for each.
type processKind struct {
	who   Who
	count func(*Plan) int // at most maxProcesses
}

func processKinds() []processKind {
	return []processKind{
		{Members, func(p *Plan) int { return len(p.Members) }},
		{Writers, func(p *Plan) int { return len(p.Writers) }},
		{Mirrors, func(p *Plan) int { return len(p.Mirrors) }},
		{Streamers, func(p *Plan) int { return len(p.Streamers) }},
	}
}

// kind is its place among the [processKinds], or -1.
func (w Who) kind() int {
	return slices.IndexFunc(processKinds(), func(k processKind) bool { return k.who == w })
}

// IsProcess reports whether a target is clients' processes.
func (w Who) IsProcess() bool { return w.kind() >= 0 }

// Subject is what stands in place of a node in a situation that is about a client's process. It is negative.
func (w Who) Subject(number int32) int32 { return -int32(w.kind())*maxProcesses - number }

// Heeds reports whether a step for a target is woken by a situation about a subject. One for a client passes over the others'.
func (t *Target) Heeds(subject int32) bool {
	return subject >= 0 || !t.Who.IsProcess() || slices.ContainsFunc(t.Nodes, func(number int32) bool { return t.Who.Subject(number) == subject })
}

func (p *Plan) checkProcessStep(s *Step) error {
	switch who := s.Target.Who; {
	case s.Peer.Who.IsProcess() || who == Same && s.Then && len(p.Steps) > 0 && p.Steps[len(p.Steps)-1].Target.Who.IsProcess():
		return errors.New("a client's process can only be named as the target, and by its number")
	case !who.IsProcess():
	case int(slices.Max(s.Target.Nodes)) > processKinds()[who.kind()].count(p):
		return fmt.Errorf("there is no %s %d above this line", who, slices.Max(s.Target.Nodes))
	case !slices.Contains([]Kind{Crash, Restart, Pause, Start}, s.Kind) || s.On != "":
		return fmt.Errorf("a %s takes only crash, restart, pause and start, and has no disk", who)
	}
	return nil
}
