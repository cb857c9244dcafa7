package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"odradek/sim"
)

// A Report is the answer.
type Report struct {
	Cluster  string    `json:"cluster"`
	Topic    string    `json:"topic"`
	Producer string    `json:"producer"`
	Seeds    []uint64  `json:"seeds"`
	Faults   []Row     `json:"faults"`
	Skipped  []Skipped `json:"not_simulated"`
}

// A Row is what one class of fault did, over all seeds.
type Row struct {
	Fault      string `json:"fault"`
	About      string `json:"about"`
	Lost       Harm   `json:"lost"`
	Duplicates Harm   `json:"duplicates"`
	OutageMs   Harm   `json:"outage_ms"`
	// Broken is the runs in which Odradek broke a promise, or the trial came to nothing.
	Broken []Broken `json:"broken,omitempty"`
}

// A Harm is one measure of a row.
type Harm struct {
	// Worst is the most in one run, and Runs how many had any.
	Worst int64 `json:"worst"`
	Runs  int   `json:"runs"`
	// The rest is about the worst run, if it had any.
	Seed         uint64 `json:"seed,omitempty"`
	Acknowledged int    `json:"acknowledged,omitempty"`
	Hash         string `json:"hash,omitempty"`
	Replay       string `json:"replay,omitempty"`
	// Remedy is nil for an outage.
	Remedy *Remedy `json:"remedy,omitempty"`
}

// A Remedy is the settings with which the same seeds were run again.
type Remedy struct {
	// Confirmed says that none of those runs had the harm. If not, Changes is all that is known to help, and may be empty.
	Confirmed bool     `json:"confirmed"`
	Changes   []Change `json:"changes"`
	// OutageMs is the longest of those runs, which is often the price.
	OutageMs int64 `json:"outage_ms"`
}

// Broken is a run that cannot be counted.
type Broken struct {
	Seed   uint64 `json:"seed"`
	Why    string `json:"why"`
	Replay string `json:"replay"`
}

// A Study is a setup that has been checked, and the trials to put it through.
type Study struct {
	subject *subject
	faults  []Fault
	seeds   []uint64
	cores   chan struct{}

	// Replay makes the command that runs one trial.
	Replay func(fault string, seed uint64) string

	mutex    sync.Mutex
	outcomes map[string]func() (outcome, error) // by plan, as two remedies may come to the same
}

// New checks a setup. Its error has every problem, each with its file and line.
func New(setup Setup, faults []Fault, seeds []uint64) (*Study, error) {
	u, err := setup.resolve()
	if err != nil {
		return nil, err
	}
	s := &Study{subject: u, faults: faults, seeds: seeds, cores: make(chan struct{}, runtime.GOMAXPROCS(0)), outcomes: map[string]func() (outcome, error){}}
	_, err = s.FirstPlan()
	return s, err
}

// FirstPlan is that of the first fault and seed.
func (s *Study) FirstPlan() (sim.Plan, error) {
	return sim.ParsePlan("the plan", s.subject.plan(s.faults[0], s.seeds[0]))
}

// Run runs every trial, and those of the remedies.
func (s *Study) Run() (Report, error) {
	u := s.subject
	rows, err := each(s.faults, s.examine)
	return Report{u.describeCluster(), u.describeTopic(), u.describeProducer(), s.seeds, rows, append([]Skipped{}, u.skipped...)}, err
}

// each is a map over items, all at once.
func each[Item, Result any](items []Item, do func(Item) (Result, error)) ([]Result, error) {
	results, errs := make([]Result, len(items)), make([]error, len(items))
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { results[i], errs[i] = do(item) })
	}
	all.Wait()
	return results, cmp.Or(errs...)
}

type outcome struct {
	sim.Toll
	seed    uint64
	hash    string
	broken  string
	stalled bool
}

func lost(o outcome) int64       { return int64(o.Lost) }
func duplicates(o outcome) int64 { return int64(o.Duplicates) }
func outage(o outcome) int64     { return o.Outage.Milliseconds() }

func (s *Study) try(u *subject, f Fault) ([]outcome, error) {
	return each(s.seeds, func(seed uint64) (outcome, error) {
		text := u.plan(f, seed)
		s.mutex.Lock()
		if s.outcomes[text] == nil {
			s.outcomes[text] = sync.OnceValues(func() (outcome, error) { return s.measure(text) })
		}
		run := s.outcomes[text]
		s.mutex.Unlock()
		return run()
	})
}

func (s *Study) measure(text string) (outcome, error) {
	s.cores <- struct{}{}
	defer func() { <-s.cores }()
	plan, err := sim.ParsePlan("the plan", text)
	if err != nil {
		return outcome{}, err
	}
	result, toll := sim.Measure(plan, sim.Options{})
	o := outcome{Toll: toll, seed: result.Seed, hash: result.Hash, stalled: strings.Contains(text, stallNote)}
	switch {
	case !result.OK:
		o.broken = result.Violations[0].String()
	case toll.Acknowledged == 0 || result.SimulatedMs >= (giveUp-time.Minute).Milliseconds():
		o.broken = "these settings let no record be written, or no cluster form"
	}
	return o, nil
}

func (s *Study) examine(f Fault) (Row, error) {
	outcomes, err := s.try(s.subject, f)
	if err != nil {
		return Row{}, err
	}
	row := Row{Fault: f.Name, About: f.About, Lost: s.worst(f, outcomes, lost), Duplicates: s.worst(f, outcomes, duplicates), OutageMs: s.longestOutage(f, outcomes)}
	for _, o := range outcomes {
		if o.broken != "" {
			row.Broken = append(row.Broken, Broken{o.seed, o.broken, s.Replay(f.Name, o.seed)})
		}
	}
	var lossErr, duplicatesErr error
	if row.Lost.Runs > 0 {
		row.Lost.Remedy, lossErr = s.cure(f, lost, s.subject.candidates(f))
	}
	if changes := idempotence(s.subject); row.Duplicates.Runs > 0 && changes != nil {
		row.Duplicates.Remedy, duplicatesErr = s.cure(f, duplicates, [][]Change{changes})
	} else if row.Duplicates.Runs > 0 {
		row.Duplicates.Remedy = &Remedy{Changes: []Change{}}
	}
	return row, errors.Join(lossErr, duplicatesErr)
}

func (s *Study) worst(f Fault, outcomes []outcome, measure func(outcome) int64) (h Harm) {
	for _, o := range outcomes {
		if measure(o) > 0 {
			h.Runs++
		}
		if measure(o) > h.Worst {
			h.Worst, h.Seed, h.Acknowledged, h.Hash, h.Replay = measure(o), o.seed, o.Acknowledged, o.hash, s.Replay(f.Name, o.seed)
		}
	}
	return h
}

// longestOutage passes over the runs with a stall, unless there is no other.
func (s *Study) longestOutage(f Fault, outcomes []outcome) Harm {
	if plain := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.stalled }); len(plain) > 0 {
		outcomes = plain
	}
	return s.worst(f, outcomes, outage)
}

// cure runs the trials again with each candidate, until one leaves no harm.
func (s *Study) cure(f Fault, measure func(outcome) int64, candidates [][]Change) (*Remedy, error) {
	remedy := &Remedy{Changes: []Change{}}
	for _, changes := range candidates {
		cured, err := s.subject.with(changes)
		if err != nil {
			return nil, fmt.Errorf("with %v: %w", changes, err)
		}
		outcomes, err := s.try(cured, f)
		if err != nil {
			return nil, err
		}
		remedy = &Remedy{Changes: changes, OutageMs: s.longestOutage(f, outcomes).Worst}
		if remedy.Confirmed = !slices.ContainsFunc(outcomes, func(o outcome) bool { return measure(o) > 0 || o.broken != "" }); remedy.Confirmed {
			break
		}
	}
	return remedy, nil
}

// Err says why a CI job should fail, if it should.
func (r Report) Err() error {
	var lossy, broken int
	for _, row := range r.Faults {
		lossy, broken = lossy+min(row.Lost.Runs, 1), broken+len(row.Broken)
	}
	switch {
	case broken > 0:
		return fmt.Errorf("%s could not be judged", plural(broken, "run"))
	case lossy > 0:
		return fmt.Errorf("acknowledged records were lost under %d of %s", lossy, plural(len(r.Faults), "fault"))
	}
	return nil
}
