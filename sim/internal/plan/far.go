package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A plan can have a second cluster, which its lines and steps call "far". The
// hosts of each cluster are a site, and the link joins the two.

// farWord begins a line, or the words of a step, that is about the far cluster.
const farWord = "far"

// TheLink is the target that stands for all packets between the sites. Out is towards the far one.
const TheLink Who = "link"

// A Link is what the way between the sites adds to the network's weather.
type Link struct {
	Delay time.Duration
	Rate  int // bytes a second, of each stream
}

func (l *Link) fields() []field {
	return []field{duration("delay", &l.Delay, 0, time.Minute), number("rate", &l.Rate, 0, maxBytes)}
}

var errNoFarCluster = errors.New(`there is no line "far node 1" above this one`)

// Clusters returns a plan for each, the near one first. They share the steps.
func (p *Plan) Clusters() []*Plan {
	if p.Far == nil {
		return []*Plan{p}
	}
	near, far := *p, *p.Far
	far.Scenario, far.Seed, far.Length, far.Network, far.Steps = p.Scenario, p.Seed, p.Length, p.Network, p.Steps
	near.Copies, far.Copies = near.copiesOf(&far), far.copiesOf(&near)
	return []*Plan{&near, &far}
}

// Label tells a name of the far cluster's from its namesake.
func (p *Plan) Label(name string) string {
	if p.IsFar {
		return farWord + "-" + name
	}
	return name
}

func farPlan() *Plan {
	p := defaultPlan()
	p.IsFar = true
	return p
}

func (p *Plan) parseFar(origin string, words []string) error {
	own := []string{"quorum", "security", "node", "set", "topic", "admin", "producer", "fetcher", "member", "writer", "mirror"}
	if len(words) == 0 || !slices.Contains(own, words[0]) {
		return fmt.Errorf(`far takes one of %v; a step there reads like "at 5s far pause node 1 for 8s"`, own)
	}
	if p.Far == nil {
		p.Far = farPlan()
	}
	return errors.Join(p.Far.parseLine(origin, words[0], words[1:]), p.Far.checkLimits())
}

// farOrigins returns where each directive of the far cluster occurs.
func farOrigins(origins map[string][]string) map[string][]string {
	own := map[string][]string{}
	for _, directive := range []string{"node", "topic", "producer", "writer"} {
		own[directive] = origins[farWord+" "+directive]
	}
	return own
}

func (p *Plan) printFar(text *strings.Builder) {
	var own strings.Builder
	if p.Far.Quorum != byVoters {
		fmt.Fprintln(&own, "quorum", p.Far.Quorum)
	}
	p.Far.printCluster(&own)
	for line := range strings.Lines(own.String()) {
		if line != "\n" {
			text.WriteString(farWord + " " + line)
		}
	}
	fmt.Fprintf(text, "link%s\n\n", differences("=", p.Link.fields(), new(Link).fields()))
}

// clusterOf returns the one in which a step finds its targets, and awaits its situation.
func (p *Plan) clusterOf(s *Step) (*Plan, error) {
	switch aimsAtLink := s.Target.Who == TheLink; {
	case (s.Far || aimsAtLink) && p.Far == nil:
		return nil, errNoFarCluster
	case s.Peer.Who == TheLink, aimsAtLink && (s.On != "" || s.Peer.Who != Nobody || !slices.Contains([]Kind{BlackHole, Slow, Reset, Heal}, s.Kind)):
		return nil, errors.New("the link is a target only of black-hole, slow, reset and heal, and has no peer and no disk")
	case s.Then && len(p.Steps) > 0 && (s.Target.Who == Same || s.Peer.Who == Same) && (p.Steps[len(p.Steps)-1].Far != s.Far || p.Steps[len(p.Steps)-1].Target.Who == TheLink):
		return nil, errors.New(`"same" needs a step above that is aimed at nodes of the same cluster`)
	case s.Far:
		return p.Clusters()[1], nil
	}
	return p.Clusters()[0], nil
}
