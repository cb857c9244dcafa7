package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Streamers is the target that names the instances of the stream application by number.
const Streamers Who = "streamer"

// The application that streamers run unless a user gives another, and its topics.
const (
	Shop         = "shop"
	ShopOrders   = "orders"
	ShopPayments = "payments"
	ShopResults  = "results"
)

// The situations of stream applications.
const (
	StreamCommitted Situation = "stream-committed" // an instance has committed
	StreamRestored  Situation = "stream-restored"  // or has read records of a changelog
	StreamRestarted Situation = "stream-restarted" // or has gone back to its last commit
	StreamJudged    Situation = "stream-judged"    // no loss was allowed, so the shop's results had to be exact
)

func streamSituations() []Situation {
	return []Situation{StreamCommitted, StreamRestored, StreamRestarted, StreamJudged}
}

// A Streamer is a process with an instance of the stream application. What is zero is left to the application.
type Streamer struct {
	Timeout, Commit, Session, Expiry time.Duration
	Buffer                           int
	AtLeastOnce                      bool
	Disk                             bool // its state outlives it
	Static                           bool
}

func (s *Streamer) fields() []field {
	return []field{
		duration("timeout", &s.Timeout, 0, time.Hour), duration("commit", &s.Commit, 0, time.Hour), duration("session", &s.Session, 0, time.Hour),
		duration("expiry", &s.Expiry, 0, time.Minute), number("buffer", &s.Buffer, 0, maxBytes),
		choice("at-least-once", &s.AtLeastOnce, false, true), choice("disk", &s.Disk, false, true), choice("static", &s.Static, false, true),
	}
}

func (s Streamer) String() string {
	return string(Streamers) + differences("=", s.fields(), new(Streamer).fields())
}

func (p *Plan) parseStreamer(words []string) error {
	if len(p.Streamers) == maxProcesses {
		return fmt.Errorf("there are at most %d streamers", maxProcesses)
	}
	p.Streamers = append(p.Streamers, Streamer{})
	return assignAll(p.Streamers[len(p.Streamers)-1].fields(), words)
}

// HasHistory reports whether it has clients whose history is judged, which needs the topics to themselves.
func (p *Plan) HasHistory() bool {
	return len(p.Producers)+len(p.Fetchers)+len(p.Members)+len(p.Writers)+len(p.Hogs) > 0 || slices.ContainsFunc(p.Topics, func(t Topic) bool { return t.Churn > 0 })
}

// IsRepartition reports whether a topic is one from which streamers delete what they have consumed.
func (p *Plan) IsRepartition(topic string) bool {
	return len(p.Streamers) > 0 && strings.HasSuffix(topic, "-repartition")
}

// Signs reports whether the commits of a group say who has made them, as those of members and writers do.
func (p *Plan) Signs(group string) bool {
	return slices.Contains(p.Groups(), group) || slices.ContainsFunc(p.Writers, func(w Writer) bool { return w.Group == group })
}
