package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"odradek/node/config"
)

// version is that of the language. A plan that names none has the first.
const version = "1"

// Parse reads a plan. An error starts with name and the number of the line.
func Parse(name, text string) (*Plan, error) {
	if len(text) > MaxTextBytes {
		return nil, fmt.Errorf("%s: a plan has at most %d bytes", name, MaxTextBytes)
	}
	p := defaultPlan()
	origins, err := p.parseLines(name, text)
	if err != nil {
		return nil, err
	}
	if err = p.checkCluster(name, origins); err == nil && p.Far != nil {
		err = p.Clusters()[1].checkCluster(origins[farWord][0], farOrigins(origins))
	}
	if err == nil {
		err = p.checkMirrors(origins)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) checkCluster(name string, origins map[string][]string) error {
	if nodes := origins["node"]; len(nodes) > 0 {
		name = nodes[len(nodes)-1]
	}
	switch voters := len(p.Voters()); {
	case len(p.Nodes) == 0 && p.IsFar:
		return fmt.Errorf("%s: the far cluster has no node; add the line \"far node 1\"", name)
	case len(p.Nodes) == 0:
		return fmt.Errorf("%s: there is no node; add the line \"node 1\"", name)
	case p.OnZooKeeper() && slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Roles != Combined }):
		return fmt.Errorf("%s: with ZooKeeper every node is a broker and may be the controller; remove the roles", name)
	case p.OnZooKeeper():
	case voters != 1 && voters != 3 && voters != 5:
		return fmt.Errorf("%s: %d nodes are controllers, but a quorum has 1, 3 or 5; give the others roles=broker", name, voters)
	case len(p.Brokers()) == 0:
		return fmt.Errorf("%s: no node is a broker", name)
	}
	for i := range p.Nodes {
		if _, err := p.Config(int32(i + 1)); err != nil {
			return err
		}
	}
	return p.checkWhole(origins)
}

// parseLines returns where each directive occurs.
func (p *Plan) parseLines(name, text string) (origins map[string][]string, err error) {
	origins = map[string][]string{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		origin := name + ":" + strconv.Itoa(i+1)
		if words := strings.Fields(line); len(words) > 0 {
			if origins[words[0]] = append(origins[words[0]], origin); words[0] == farWord && len(words) > 1 {
				directive := farWord + " " + words[1]
				origins[directive] = append(origins[directive], origin)
			}
			if err := cmp.Or(p.parseLine(origin, words[0], words[1:]), p.checkLimits()); err != nil {
				return nil, fmt.Errorf("%s: %w", origin, err)
			}
		}
	}
	return origins, nil
}

// headFields are the directives that have one value and no name for it.
func (p *Plan) headFields() []field {
	parseSeed := func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }
	return []field{
		word("scenario", &p.Scenario), bounded("seed", &p.Seed, parseSeed, "a number", 0, math.MaxUint64),
		duration("length", &p.Length, 0, day), choice("quorum", &p.Quorum, byVoters, byBootstrap),
	}
}

func (p *Plan) parseLine(origin, directive string, words []string) error {
	switch directive {
	case "version":
		if text := strings.Join(words, " "); text != version {
			return fmt.Errorf("the plan has the version %q, and this build reads only %s", text, version)
		}
		return nil
	case "scenario", "seed", "length", "quorum":
		if len(words) != 1 {
			return fmt.Errorf("%s takes one value", directive)
		}
		return assign(p.headFields(), directive, words[0])
	case "network":
		return assignAll(networkFields(&p.Network), words)
	case "zookeeper":
		if !p.OnZooKeeper() {
			p.ZooKeeper = defaultZooKeeper()
		}
		return assignAll(p.ZooKeeper.fields(), words)
	case "security":
		if !p.Secured() {
			p.Security = defaultSecurity()
		}
		return assignAll(p.Security.fields(), words)
	case "tenant", "hog":
		return p.parseSharer(directive, words)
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
	case "janitor":
		p.Janitor = cmp.Or(p.Janitor, new(defaultClient()))
		return assignAll(p.Janitor.pace(), words)
	case "producer":
		p.Producers = append(p.Producers, defaultProducer())
		return assignAll(p.Producers[len(p.Producers)-1].fields(), words)
	case "fetcher":
		p.Fetchers = append(p.Fetchers, defaultFetcher())
		return assignAll(p.Fetchers[len(p.Fetchers)-1].fields(), words)
	case "author":
		p.Authors = append(p.Authors, defaultAuthor())
		return assignAll(p.Authors[len(p.Authors)-1].fields(), words)
	case "member":
		return p.parseMember(words)
	case "writer":
		return p.parseWriter(words)
	case "mirror":
		return p.parseMirror(words)
	case string(Streamers):
		return p.parseStreamer(words)
	case farWord:
		return p.parseFar(origin, words)
	case "link":
		if p.Far == nil {
			return errNoFarCluster
		}
		return assignAll(p.Link.fields(), words)
	case "at", "then":
		return p.parseStep(directive == "then", words)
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
	if len(p.Nodes) == maxNodes || len(words) == 0 || words[0] != strconv.Itoa(len(p.Nodes)+1) {
		return fmt.Errorf("nodes are numbered in order, from 1 to at most %d", maxNodes)
	}
	p.Nodes = append(p.Nodes, defaultNode())
	return assignAll(p.Nodes[len(p.Nodes)-1].fields(), words[1:])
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
	switch {
	case err != nil:
	case t.Churn > 0 && t.Grow > 0:
		err = errors.New("a topic can grow or churn, but not both")
	case t.Factor > 0 && len(t.Replicas) > 0:
		err = errors.New("a topic takes a factor or replicas, but not both")
	}
	p.Topics = append(p.Topics, t)
	return err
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
