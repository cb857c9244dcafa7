package shrink

import (
	"slices"
	"strconv"
	"strings"

	"odradek/sim/internal/plan"
)

// byEdit is a part with one way to leave out each of its things. They go from the last, so that indexes hold.
func byEdit(count func(*plan.Plan) int, remove func(p *plan.Plan, index int)) part {
	return part{count, func(s *Search, from, to int) []*plan.Plan {
		return []*plan.Plan{s.edited(func(p *plan.Plan) {
			for i := to - 1; i >= from; i-- {
				remove(p, i)
			}
		})}
	}}
}

var topics = byEdit(func(p *plan.Plan) int { return len(p.Topics) }, func(p *plan.Plan, i int) { p.Topics = slices.Delete(p.Topics, i, i+1) })

var clients = byEdit(func(p *plan.Plan) int { return len(p.Writers) + len(p.Members) + len(p.Fetchers) + len(p.Producers) }, func(p *plan.Plan, i int) {
	member := i - len(p.Writers)
	fetcher := member - len(p.Members)
	switch producer := fetcher - len(p.Fetchers); {
	case producer >= 0:
		p.Producers = slices.Delete(p.Producers, producer, producer+1)
	case fetcher >= 0:
		p.Fetchers = slices.Delete(p.Fetchers, fetcher, fetcher+1)
	case member >= 0:
		p.Members = slices.Delete(p.Members, member, member+1)
		retarget(p, plan.Members, int32(member+1))
	default:
		p.Writers = slices.Delete(p.Writers, i, i+1)
		retarget(p, plan.Writers, int32(i+1))
	}
})

var streamers = byEdit(func(p *plan.Plan) int { return len(p.Streamers) }, func(p *plan.Plan, i int) {
	p.Streamers = slices.Delete(p.Streamers, i, i+1)
	retarget(p, plan.Streamers, int32(i+1))
})

var sharers = byEdit(func(p *plan.Plan) int { return len(p.Hogs) + len(p.Tenants) }, func(p *plan.Plan, i int) {
	if tenant := i - len(p.Hogs); tenant >= 0 {
		p.Tenants = slices.Delete(p.Tenants, tenant, tenant+1)
	} else {
		p.Hogs = slices.Delete(p.Hogs, i, i+1)
	}
})

var janitor = byEdit(func(p *plan.Plan) int {
	if p.Janitor == nil {
		return 0
	}
	return 1
}, func(p *plan.Plan, _ int) { p.Janitor = nil })

var authors = byEdit(func(p *plan.Plan) int { return len(p.Authors) }, func(p *plan.Plan, i int) { p.Authors = slices.Delete(p.Authors, i, i+1) })

var mirrors = byEdit(func(p *plan.Plan) int { return len(p.Mirrors) }, func(p *plan.Plan, i int) {
	p.Mirrors = slices.Delete(p.Mirrors, i, i+1)
	retarget(p, plan.Mirrors, int32(i+1))
})

var security = byEdit(func(p *plan.Plan) int { return min(len(p.Security.Mechanism), 1) }, func(p *plan.Plan, _ int) { p.Security = plan.Security{} })

var farCluster = byEdit(func(p *plan.Plan) int { return len(p.Clusters()) - 1 }, func(p *plan.Plan, _ int) { p.Far, p.Link = nil, plan.Link{} })

// renumber takes a number out of a list, and closes the gap.
func renumber(numbers []int32, gone int32) (left []int32) {
	for _, n := range numbers {
		if n > gone {
			left = append(left, n-1)
		} else if n < gone {
			left = append(left, n)
		}
	}
	return left
}

// retarget follows a removal. A step that named only what is gone then names nothing, and the parser refuses it.
func retarget(p *plan.Plan, who plan.Who, gone int32) {
	for _, t := range targets(p) {
		if t.Who == who {
			t.Nodes = renumber(t.Nodes, gone)
		}
	}
}

var nodes = part{
	count: func(p *plan.Plan) int { return len(p.Nodes) },
	without: func(s *Search, from, to int) []*plan.Plan {
		return []*plan.Plan{s.edited(func(p *plan.Plan) {
			for id := int32(to); id > int32(from); id-- {
				removeNode(p, id)
			}
			fit(p)
		})}
	},
}

func removeNode(p *plan.Plan, id int32) {
	p.Nodes = slices.Delete(p.Nodes, int(id-1), int(id))
	retarget(p, plan.Listed, id)
	for i := range p.Topics {
		p.Topics[i].Replicas = renumber(p.Topics[i].Replicas, id)
	}
	for i := range p.Steps {
		if p.Steps[i].Far == p.IsFar {
			p.Steps[i].Replicas = renumber(p.Steps[i].Replicas, id)
		}
	}
}

// fit makes a plan ask no more of its nodes than they can give, or it would fail without any bug.
func fit(p *plan.Plan) {
	switch voters := p.Voters(); {
	case p.OnZooKeeper() || len(p.Nodes) == 0 || len(voters)%2 == 1:
	case len(voters) == 0:
		p.Nodes[0].Roles = plan.Combined
	default:
		p.Nodes[voters[len(voters)-1]-1].Roles = plan.BrokerOnly
	}
	limitCopies(p, len(p.Brokers()))
}

func limitCopies(p *plan.Plan, most int) {
	for i := range p.Topics {
		p.Topics[i].Factor = min(p.Topics[i].Factor, most)
	}
	for i, s := range p.Settings {
		if factor, _ := strconv.Atoi(s.Value); isCopyCount(s.Key) && factor > most {
			p.Settings[i].Value = strconv.Itoa(most)
		}
	}
}

func isCopyCount(key string) bool {
	return strings.HasSuffix(key, "replication.factor") || strings.HasSuffix(key, ".min.isr")
}

var settings = byEdit(func(p *plan.Plan) int { return len(p.Settings) }, func(p *plan.Plan, i int) { p.Settings = slices.Delete(p.Settings, i, i+1) })

// words are the name=value of nodes, topics and clients. One that goes leaves its default.
var words = part{
	count: func(p *plan.Plan) int {
		_, count := withoutWords(p, 0, 0)
		return count
	},
	without: func(s *Search, from, to int) []*plan.Plan {
		text, _ := withoutWords(s.copy(), from, to)
		if p, err := plan.Parse("", text); err == nil {
			return []*plan.Plan{p}
		}
		return nil
	},
}

// isStructural is true of the words without which a plan could fail with no bug at all,
// such as two mirrors that name their copies differently.
func isStructural(word string) bool {
	return strings.HasPrefix(word, "roles=") || strings.HasPrefix(word, "prefixed=")
}

func withoutWords(p *plan.Plan, from, to int) (text string, count int) {
	var lines []string
	for line := range strings.Lines(p.String()) {
		lines = append(lines, strings.Join(slices.DeleteFunc(strings.Fields(line), func(word string) bool {
			if strings.HasPrefix(strings.TrimPrefix(line, "far "), "set ") || !strings.Contains(word, "=") || isStructural(word) {
				return false
			}
			count++
			return count > from && count <= to
		}), " "))
	}
	return strings.Join(lines, "\n"), count
}
