package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"odradek/node/env"
)

// A Report is how far a flow has come.
type Report struct {
	Flow string `json:"flow"`
	// SeenMs is the wall time of the mirror's last sign of life, or 0 if it has never run.
	SeenMs     int64      `json:"seen_ms"`
	Partitions []Progress `json:"partitions"`
	// Troubles are those that the mirror has last told of, each after what it is about.
	Troubles []string `json:"troubles"`
}

// A Progress is how far a partition has come. Its offsets are the source's, or -1 if its cluster did not say.
type Progress struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Copy      string `json:"copy"`
	End       int64  `json:"end"`
	Copied    int64  `json:"copied"`
	Lag       int64  `json:"lag"`
	// Missed counts the offsets that the source has deleted before they were read.
	Missed int64 `json:"missed"`
	// State is "waiting", "copying", "halted" or "finished".
	State string `json:"state"`
}

// An inspector reads how far the flows have come, whether or not they run. It writes nothing.
type inspector struct {
	env      *env.Env
	routes   []*route
	tell     func(Report)
	clusters []*cluster
	outcome  error
	ended    bool
}

// Inspect returns the program that tells of each flow, and ends.
func (s *Settings) Inspect(tell func(Report)) env.Program {
	return func(e *env.Env) env.Machine { return &inspector{env: e, routes: s.routes, tell: tell} }
}

func (m *inspector) end(err error) { m.ended, m.outcome = true, cmp.Or(m.outcome, err) }

func (m *inspector) Step(event *env.Event) {
	switch event.Kind {
	case env.Start:
		forEach(m.routes, 1, m.inspect, m.end)
	case env.Stop:
		m.end(errors.New("it was stopped"))
	default:
		for _, c := range m.clusters {
			c.client.Step(event)
		}
	}
}

func (m *inspector) Flush() {
	for _, c := range m.clusters {
		c.flush()
	}
	if m.ended {
		m.env.Process.Halt(m.outcome)
	}
}

func (m *inspector) Deadline() env.Time {
	deadline := env.Never
	for _, c := range m.clusters {
		deadline = min(deadline, c.deadline())
	}
	return deadline
}

// An inspection is of one flow.
type inspection struct {
	*route
	source, target         *cluster
	state                  state
	sourceEnds, targetEnds map[place]int64
}

func (m *inspector) inspect(r *route, done func(error)) {
	n := &inspection{route: r, source: newCluster(m.env, r.source, m.end), target: newCluster(m.env, r.target, m.end), state: state{}}
	m.clusters = append(m.clusters, n.source, n.target)
	// The source's ends come last, so that none is below what has been copied.
	inOrder(func(err error) {
		if err == nil {
			m.tell(n.report())
		} else {
			err = fmt.Errorf("%v: %w", r, err)
		}
		done(err)
	}, n.target.listAnywhere(len(r.target.options.Bootstrap)), n.readState, n.source.listAnywhere(len(r.source.options.Bootstrap)), n.findEnds)
}

// listAnywhere tries each address that the client starts from.
func (c *cluster) listAnywhere(attempts int) step {
	return func(done func(error)) {
		c.list(func(err error) {
			if err != nil && attempts > 1 {
				c.listAnywhere(attempts - 1)(done)
			} else {
				done(err)
			}
		})
	}
}

func (n *inspection) readState(done func(error)) {
	if home := n.target.topics[n.stateTopic()]; home != nil {
		n.target.scanOn(home.partition(0), new(int64), n.state.take, done)
	} else {
		done(nil)
	}
}

func (n *inspection) findEnds(done func(error)) {
	placed := n.target.selected(func(name string) bool {
		l, _ := get[link](n.state, linkKey(n.target.topics[name].identity))
		return l.KeepsOffsets && !l.Finished
	})
	n.target.ends(placed, func(ends map[place]int64, _ error) {
		n.targetEnds = ends
		n.source.ends(n.source.selected(n.selects), func(ends map[place]int64, _ error) {
			n.sourceEnds = ends
			done(nil)
		})
	})
}

func (n *inspection) report() Report {
	last, _ := get[owner](n.state, ownerKey)
	r, halted := Report{Flow: n.String(), SeenMs: last.AtMs, Partitions: []Progress{}, Troubles: []string{}}, map[place]bool{}
	for _, t := range last.Troubles {
		r.Troubles, halted[t.place] = append(r.Troubles, t.String()+": "+t.Why), t.Lasts
	}
	for _, from := range n.source.selected(n.selects) {
		for i := range from.width() {
			p := n.progress(from, i)
			if halted[place{from.Name, i}] || halted[place{from.Name, wholeTopic}] {
				p.State = "halted"
			}
			r.Partitions = append(r.Partitions, p)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(n.state)) {
		name, id, _ := strings.Cut(strings.TrimPrefix(key, linkStem), "/")
		if l, _ := get[link](n.state, key); strings.HasPrefix(key, linkStem) && !l.Finished && n.target.has(identity{name, id}) && n.source.topics[l.Source.Name] == nil {
			r.Troubles = append(r.Troubles, l.Source.Name+": the source has no such topic any more, and its copy stays")
		}
	}
	return r
}

func (n *inspection) progress(from *listed, index int32) Progress {
	known := func(ends map[place]int64, topic string) int64 {
		if end, answered := ends[place{topic, index}]; answered {
			return end
		}
		return -1
	}
	p := Progress{Topic: from.Name, Partition: index, Copy: n.copyName(from.Name), End: known(n.sourceEnds, from.Name), Lag: -1, State: "waiting"}
	if to := n.target.topics[p.Copy]; to != nil {
		l, _ := get[link](n.state, linkKey(to.identity))
		if c, begun := get[checkpoint](n.state, checkpointKey(to.identity, index)); begun && l.Source == from.identity {
			if p.Copied, p.Missed, p.State = c.Next, c.Missed, "copying"; l.Finished {
				p.State = "finished"
			} else if l.KeepsOffsets {
				p.Copied = known(n.targetEnds, p.Copy)
			}
		}
	}
	if p.End >= 0 && p.Copied >= 0 {
		p.Lag = max(p.End-p.Copied, 0)
	}
	return p
}
