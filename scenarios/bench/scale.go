package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A job is measured at one size and at ten times that.
type job struct {
	name, unit  string
	size, nodes int
	measure     func(s *session, size int) error
}

var jobs = []job{
	{"partitions", "partitions", 10_000, 1, (*session).measurePartitions},
	{"failover", "partitions", 10_000, 3, (*session).measureFailover},
	{"connections", "connections", 1000, 1, (*session).measureConnections},
	{"log", "GB", 1, 1, (*session).measureLog},
	{"groups", "groups", 1000, 1, (*session).measureManyGroups},
}

// compareScales measures Kafka only at the smaller size, as it cannot open the files of the larger.
func compareScales(names []string, subjects []subject) error {
	var failed []string
	fmt.Println("| Lower is better | Odradek | at ten times the size | Growth | Kafka | Ratio |\n|---|--:|--:|--:|--:|--:|")
	chosen := slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return names[0] != "all" && !slices.Contains(names, j.name) })
	if len(chosen) < len(names) {
		return errors.New("-scale takes all, or some of partitions, failover, connections, log and groups")
	}
	for _, j := range chosen {
		small, large := results{}, results{}
		var err error
		for _, s := range subjects {
			if s != floor && err == nil {
				small[s], err = j.at(s, j.size)
			}
		}
		if small[odradek] != nil && err == nil {
			large[odradek], err = j.at(odradek, 10*j.size)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		for _, f := range small.rows() {
			ours, tenfold, theirs := small.of(odradek, f.name), large.of(odradek, f.name), small.of(kafka, f.name)
			name := fmt.Sprintf("%d %s: %s", j.size, j.unit, f.name)
			fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", name,
				cell("%.1f", ours), cell("%.1f", tenfold), cell("%.1f", tenfold/ours), cell("%.1f", theirs), cell("%.3f", ours/theirs))
			if ours > f.limit || tenfold > maxTimeRatio*ours || ours > noise*theirs {
				failed = append(failed, name)
			}
		}
	}
	return missed(failed)
}

func (j job) at(of subject, size int) ([]figure, error) {
	return of.measure(part{nodes: j.nodes, measure: func(s *session) error {
		if err := s.cluster.Start(); err != nil {
			return err
		}
		s.prefix = ""
		return j.measure(s, size)
	}})
}

// noteTimed notes how long something takes, and the CPU that the brokers spend meanwhile.
func (s *session) noteTimed(name string, do func() error) error {
	wall, cpu, err := s.timed(do)
	s.note(name+", ms", milliseconds(wall))
	s.note(name+", CPU ms", milliseconds(cpu))
	return err
}

// noteRestart ends the node, and times it from its start until a check passes.
func (s *session) noteRestart(name string, end, check func() error) error {
	if err := end(); err != nil {
		return err
	}
	began := time.Now()
	err := s.cluster.Start()
	if err == nil {
		err = check()
	}
	s.note(name+", ms", milliseconds(time.Since(began)))
	return err
}

func (s *session) kill() error {
	s.cluster.Kill()
	return nil
}

// noteIdle lets the node settle, and notes what it takes to do nothing.
func (s *session) noteIdle() error {
	if err := awaitIdle(s.cluster); err != nil {
		return err
	}
	wall, cpu, err := s.timed(func() error { time.Sleep(15 * time.Second); return nil })
	s.noteWithin("idle, ms of CPU a second", milliseconds(cpu)/wall.Seconds(), 10)
	return errors.Join(err, s.noteMemory("idle memory, MiB", "VmRSS"))
}

// inTurn ends at the first step that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
