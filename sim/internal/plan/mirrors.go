package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Mirrors is the target that names mirrors by number.
const Mirrors Who = "mirror"

// CatalogTopic is the one that mirrors take for a registry's: it keeps its name, and not its offsets.
const CatalogTopic = "catalog"

// The situations of mirrors. They arise in the cluster that has the copies.
const (
	CopyGrew         Situation = "copy-grew"         // a copy has more committed records than at the last look
	CopyAborted      Situation = "copy-aborted"      // one has records whose transaction was aborted
	CopyThinned      Situation = "copy-thinned"      // one lacks records that the source had cleaned before they were read
	GapKept          Situation = "gap-kept"          // one that keeps offsets has a gap between two records
	CopyForked       Situation = "copy-forked"       // one has records that its source has lost
	OffsetTranslated Situation = "offset-translated" // a coordinator has stored a group's offset in a copy
	MirrorFenced     Situation = "mirror-fenced"     // a mirror has ended, as another has taken over
	MirrorFinished   Situation = "mirror-finished"   // one has handed its topics over
)

func mirrorSituations() []Situation {
	return []Situation{CopyGrew, CopyAborted, CopyThinned, GapKept, CopyForked, OffsetTranslated, MirrorFenced, MirrorFinished}
}

// A Mirror is a process that copies the other cluster's topics and groups into its own. Those of one cluster are rivals for one flow.
type Mirror struct {
	Flow
	Every, Timeout, Backoff time.Duration
	Linger, Expiry          time.Duration
	BufferBytes, FetchBytes int
	Remote                  bool // it runs beside the source
}

// A Flow is what the mirrors of a cluster must agree on.
type Flow struct {
	Prefixed, KeepsOffsets bool
	// Finishes says that they are killed when the faults end, and leave the rest to one that finishes.
	Finishes bool
}

func defaultMirror() Mirror {
	return Mirror{Every: 500 * ms, Timeout: sec, Backoff: 20 * ms, Linger: 100 * ms, Expiry: 3 * sec, BufferBytes: 1 << 20, FetchBytes: 1 << 20}
}

func (m *Mirror) fields() []field {
	return []field{
		choice("prefixed", &m.Prefixed, false, true), choice("keep-offsets", &m.KeepsOffsets, false, true), choice("finish", &m.Finishes, false, true),
		choice("remote", &m.Remote, false, true), duration("every", &m.Every, 100*ms, time.Minute), duration("timeout", &m.Timeout, ms, time.Minute),
		duration("backoff", &m.Backoff, ms, time.Minute), duration("linger", &m.Linger, 0, time.Minute), duration("expiry", &m.Expiry, ms, time.Minute),
		number("buffer", &m.BufferBytes, 1, maxBytes), number("max-bytes", &m.FetchBytes, 1, maxBytes),
	}
}

func (p *Plan) parseMirror(words []string) error {
	m := defaultMirror()
	switch err := assignAll(m.fields(), words); {
	case err != nil:
		return err
	case len(p.Mirrors) == maxProcesses:
		return fmt.Errorf("a cluster has at most %d mirrors", maxProcesses)
	case len(p.Mirrors) > 0 && m.Flow != p.Mirrors[0].Flow:
		return errors.New("the mirrors of a cluster must agree on prefixed, keep-offsets and finish")
	}
	p.Mirrors = append(p.Mirrors, m)
	return nil
}

func (p *Plan) checkMirrors(origins map[string][]string) error {
	for _, own := range p.Clusters() {
		if len(own.Mirrors) == 0 {
			continue
		}
		origin := origins["mirror"]
		if own.IsFar {
			origin = origins[farWord+" mirror"]
		}
		if len(own.Copies) <= 1 {
			return fmt.Errorf("%s: a mirror needs another cluster, with a topic that does not churn", origin[0])
		}
		for _, t := range own.Topics {
			if own.Copy(t.Name).Name != "" {
				return fmt.Errorf("%s: this cluster has a topic %s of its own, which would be the name of a copy", origin[0], t.Name)
			}
		}
	}
	return nil
}

// Alias is what a mirror calls the cluster.
func (p *Plan) Alias() string {
	if p.IsFar {
		return farWord
	}
	return "near"
}

// A Copy is a topic that a mirror is to make.
type Copy struct {
	Topic
	Of           string // the source's name for it; empty for the topic of the mirror's own state
	KeepsOffsets bool
}

// copiesOf returns what the mirrors are to make of the topics that do not churn.
func (p *Plan) copiesOf(source *Plan) []Copy {
	if len(p.Mirrors) == 0 {
		return nil
	}
	state := map[string]string{"cleanup.policy": "compact", "unclean.leader.election.enable": "false"}
	copies, flow := []Copy{{Topic: Topic{Name: "mm2-state." + source.Alias() + ".internal", Partitions: 1, Settings: state}}}, p.Mirrors[0].Flow
	for _, t := range source.Topics {
		c := Copy{Topic{Name: t.Name, Partitions: t.width(), Settings: maps.Clone(t.Settings)}, t.Name, flow.KeepsOffsets && t.Name != CatalogTopic}
		delete(c.Settings, "unclean.leader.election.enable")
		if flow.Prefixed && t.Name != CatalogTopic {
			c.Name = source.Alias() + "." + t.Name
		}
		if t.Churn == 0 {
			copies = append(copies, c)
		}
	}
	return copies
}

// Copy returns the one with a name, or the zero Copy.
func (p *Plan) Copy(name string) Copy {
	if i := slices.IndexFunc(p.Copies, func(c Copy) bool { return c.Name == name }); i >= 0 {
		return p.Copies[i]
	}
	return Copy{}
}

// IsClients reports whether a topic is neither the brokers' nor a mirror's.
func (p *Plan) IsClients(topic string) bool { return !IsInternal(topic) && p.Copy(topic).Name == "" }
