package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"odradek/node/config"
)

// Parse reads a plan. An error starts with name and the number of the line.
func Parse(name, text string) (*Plan, error) {
	p := defaultPlan()
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		origin := name + ":" + strconv.Itoa(i+1)
		if words := strings.Fields(line); len(words) > 0 {
			if err := p.parseLine(origin, words[0], words[1:]); err != nil {
				return nil, fmt.Errorf("%s: %w", origin, err)
			}
		}
	}
	if len(p.Nodes) == 0 {
		return nil, fmt.Errorf("%s: there is no node; add the line \"node 1\"", name)
	}
	if _, err := p.Config(1); err != nil {
		return nil, err
	}
	return p, nil
}

// headFields are the directives that have one value and no name for it.
func (p *Plan) headFields() []field {
	parseSeed := func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }
	return []field{
		word("scenario", &p.Scenario), bounded("seed", &p.Seed, parseSeed, "a number", 0, math.MaxUint64),
		duration("length", &p.Length, 0, day),
	}
}

func (p *Plan) parseLine(origin, directive string, words []string) error {
	switch directive {
	case "scenario", "seed", "length":
		if len(words) != 1 {
			return fmt.Errorf("%s takes one value", directive)
		}
		return assign(p.headFields(), directive, words[0])
	case "network":
		return assignAll(networkFields(&p.Network), words)
	case "node":
		return p.parseNode(words)
	case "set":
		return eachPair(words, func(key, value string) error {
			p.Settings = append(p.Settings, config.Property{Key: key, Value: value, Origin: origin})
			return nil
		})
	case "topic":
		return p.parseTopic(words)
	case "admin":
		return assignAll(p.Admin.fields(), words)
	case "producer":
		p.Producers = append(p.Producers, defaultProducer())
		return assignAll(p.Producers[len(p.Producers)-1].fields(), words)
	case "fetcher":
		p.Fetchers = append(p.Fetchers, defaultFetcher())
		return assignAll(p.Fetchers[len(p.Fetchers)-1].fields(), words)
	case "at":
		return p.parseFault(words)
	case "expect":
		for _, text := range words {
			var s Situation
			if err := choice("expect", &s, Situations()...).set(text); err != nil {
				return err
			}
			p.Expect = append(p.Expect, s)
		}
		return nil
	}
	return fmt.Errorf("%q is not a directive", directive)
}

func (p *Plan) parseNode(words []string) error {
	if len(p.Nodes) > 0 || len(words) == 0 || words[0] != "1" {
		return errors.New("a plan has one node, and its id is 1")
	}
	p.Nodes = append(p.Nodes, defaultNode())
	return assignAll(p.Nodes[0].fields(), words[1:])
}

func (p *Plan) parseTopic(words []string) error {
	if len(words) == 0 || strings.Contains(words[0], "=") {
		return errors.New("a topic needs a name")
	}
	t := defaultTopic()
	t.Name = words[0]
	if slices.ContainsFunc(p.Topics, func(other Topic) bool { return other.Name == t.Name }) {
		return fmt.Errorf("there is a topic %s already", t.Name)
	}
	err := eachPair(words[1:], func(key, value string) error {
		if !strings.Contains(key, ".") {
			return assign(t.fields(), key, value)
		}
		t.Settings[key] = value
		return nil
	})
	if err == nil && t.Churn > 0 && t.Grow > 0 {
		err = errors.New("a topic can grow or churn, but not both")
	}
	p.Topics = append(p.Topics, t)
	return err
}

func (p *Plan) parseFault(words []string) error {
	if len(words) < 4 || len(words)%2 != 0 || words[2] != "node" {
		return errors.New(`a fault reads like "at 5s pause node 1 for 8s"`)
	}
	f := defaultFault()
	if err := duration("at", &f.At, 0, day).set(words[0]); err != nil {
		return err
	}
	if err := choice("fault", &f.Kind, Crash, PowerCut, Restart, Pause, Reset, JumpClock).set(words[1]); err != nil {
		return err
	}
	for pair := range slices.Chunk(words[2:], 2) {
		if err := assign(f.fields(), pair[0], pair[1]); err != nil {
			return err
		}
	}
	switch {
	case f.Node > len(p.Nodes):
		return fmt.Errorf("there is no node %d above this line", f.Node)
	case f.At >= p.Length:
		return fmt.Errorf("the faults end at %v; raise that with a line \"length\" above this one", p.Length)
	case f.On == "" && (f.File != "" || f.Skip > 0 || f.After > 0):
		return errors.New(`file, skip and after need a disk call, such as "on write"`)
	}
	p.Faults = append(p.Faults, f)
	return nil
}

func eachPair(words []string, take func(key, value string) error) error {
	for _, text := range words {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return fmt.Errorf("%q is not name=value", text)
		}
		if err := take(key, value); err != nil {
			return err
		}
	}
	return nil
}

func assignAll(fields []field, words []string) error {
	return eachPair(words, func(key, value string) error { return assign(fields, key, value) })
}

func assign(fields []field, name, value string) error {
	var names []string
	for _, f := range fields {
		if f.name == name {
			return f.set(value)
		}
		names = append(names, f.name)
	}
	return fmt.Errorf("%q is not one of %v", name, names)
}
