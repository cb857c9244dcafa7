package workload

import (
	"encoding/base64"
	"slices"
	"strconv"

	"odradek/checker"
	"odradek/netsim"
	"odradek/node/client"
	"odradek/node/view"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// Liveness is the kind of failure of a run that does not get going again once its faults have healed.
const Liveness = "liveness"

// A Workload is what the clients of a run share.
type Workload struct {
	History checker.History

	world     *world.World
	plan      *plan.Plan
	oracle    *oracle.Oracle
	agents    []*agent
	hosts     []*world.Host // of the agents, and of other processes
	processes []*process
	operator  *operator
	members   []*member
	groups    []*group
	tenants   []*tenant
	catalog   catalog
	flow      *flow // into this cluster, or nil

	application application

	transactions []*transaction
	openings     int

	partitions map[client.Partition]*checker.Partition
	// steady are the partitions of the topics that do not churn. Those of the plan
	// are here before their topic exists, so that clients race its creation.
	steady []client.Partition
	// ends are the ends of the logs, once the auditor has had the last word.
	ends             map[client.Partition]int64
	winding, stopped bool
}

// Start starts the clients of a plan.
func Start(w *world.World, p *plan.Plan, o *oracle.Oracle) *Workload {
	l := &Workload{world: w, plan: p, oracle: o, partitions: map[client.Partition]*checker.Partition{}}
	for _, t := range p.Topics {
		if t.Churn > 0 {
			l.startChurner(t)
			continue
		}
		for i := range t.Partitions {
			l.steady = append(l.steady, client.Partition{Topic: t.Name, Index: int32(i)})
		}
	}
	l.startAdmin()
	for i, settings := range p.Producers {
		l.startProducer("producer"+strconv.Itoa(i+1), settings)
	}
	for i, settings := range p.Fetchers {
		l.startFetcher("fetcher"+strconv.Itoa(i+1), settings)
	}
	l.startOperator()
	for i, settings := range p.Members {
		l.startMember(i+1, settings)
	}
	for i, settings := range p.Writers {
		l.startWriter(i+1, settings)
	}
	l.catalog = catalog{texts: map[int]string{}, ids: map[string]int{}}
	for i, settings := range p.Authors {
		l.startAuthor("author"+strconv.Itoa(i+1), settings)
	}
	l.addStreamers()
	if p.Secured() {
		w.Network().Publish(plan.KeySetURL, keySet())
	}
	for i, settings := range p.Tenants {
		l.startTenant("tenant"+strconv.Itoa(i+1), settings)
	}
	for i, settings := range p.Hogs {
		l.startHog("hog"+strconv.Itoa(i+1), settings)
	}
	if p.Janitor != nil {
		l.startJanitor(*p.Janitor)
	}
	return l
}

// SeeGrant tells the tenants of an entry that has been committed.
func (l *Workload) SeeGrant(e view.Entry) {
	for _, t := range l.tenants {
		t.granted(e)
	}
}

// SeeSighting tells them that a broker has other metadata.
func (l *Workload) SeeSighting(broker int32) {
	for _, t := range l.tenants {
		t.sighted(broker)
	}
}

// WindDown makes the clients finish what they have begun, and begin nothing more.
func (l *Workload) WindDown() {
	l.winding = true
	for _, m := range l.members {
		m.downtime = 0
	}
	for _, p := range l.processes {
		p.windDown()
	}
}

// Waiting says what the first client that is not done is waiting for. It is
// empty when they all are.
func (l *Workload) Waiting() string {
	for _, a := range l.agents {
		if a.transactor != nil && a.host.Running() && len(a.transactor.tap.held) > 0 {
			return "a request of " + a.host.Name + " is still held up"
		}
		if what := a.role.waiting(); what != "" {
			return a.host.Name + " waits for " + what
		}
	}
	return ""
}

// Stop ends the clients' processes.
func (l *Workload) Stop() {
	l.stopped, l.oracle.Deserted = true, true
	for _, host := range l.hosts {
		host.Kill()
	}
}

// Hosts lists where the clients run.
func (l *Workload) Hosts() (hosts []*netsim.Host) {
	for _, host := range l.hosts {
		hosts = append(hosts, host.Network())
	}
	return hosts
}

// Now is the time of the history.
func (l *Workload) Now() checker.Time { return l.oracle.Now() }

// Partition returns the history of a partition. The topic id counts only for
// topics that churn, since old clients cannot know it.
func (l *Workload) Partition(p client.Partition) *checker.Partition {
	if p.TopicID != (client.TopicID{}) && l.plan.Topic(p.Topic).Churn == 0 {
		p.TopicID = client.TopicID{}
	}
	if !l.plan.IsClients(p.Topic) { // so only the oracle judges it
		return &checker.Partition{}
	}
	if l.partitions[p] == nil {
		name := l.plan.Label(p.Topic + "-" + strconv.Itoa(int(p.Index)))
		if id := idText(p.TopicID); id != "" {
			name += " of " + id
		}
		l.partitions[p] = &checker.Partition{Name: name}
		l.History.Partitions = append(l.History.Partitions, l.partitions[p])
	}
	return l.partitions[p]
}

// Operations counts what is in the history.
func (l *Workload) Operations() int {
	count := len(l.History.Changes) + len(l.History.Listings) + len(l.transactions) + l.catalog.requests
	for _, p := range l.History.Partitions {
		count += len(p.Appends) + len(p.Polls) + len(p.Latests)
	}
	for _, o := range l.History.Offsets {
		count += len(o.Commits) + len(o.Fetches)
	}
	return count
}

// grown lets the clients use partitions that have been added to a topic.
func (l *Workload) grown(topic string, partitions int32) {
	for i := range partitions {
		if p := (client.Partition{Topic: topic, Index: i}); !slices.Contains(l.steady, p) {
			l.steady = append(l.steady, p)
		}
	}
}

func idText(id client.TopicID) string {
	if id == (client.TopicID{}) {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

func plainTopic(t client.Topic) checker.Topic {
	return checker.Topic{Name: t.Name, ID: idText(t.ID), Partitions: t.Partitions}
}
