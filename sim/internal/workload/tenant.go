package workload

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/node/config"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

const (
	tenantPassword = "open, sesame"
	// keptLeases is how many of its names a tenant goes on trying.
	keptLeases = 3
	// A lease lasts at least so many acts, and is given up after so many if it has not come into force.
	leastActs, mostActs = 4, 10
	// fetchByName is the last Fetch that needs no topic id.
	fetchByName = 12
)

// A tenant is two people. As the officer, it gives one new name after another the right to
// read a partition, and takes it away. As its holder, it tries that right at every broker.
type tenant struct {
	*agent
	mechanism config.Mechanism
	partition client.Partition
	salted    []byte

	leases []*lease // the newest last
	begun  int
	open   int // deletions that are not acknowledged
}

// A lease is one name's rights. No other has the name, and each creation is asked for once.
type lease struct {
	user                          string
	flaw                          flaw
	credential, allowance, denial view.Entry
	via                           map[view.Entry]int32 // the broker that was asked to create it
	ender                         view.Entry           // whose deletion or creation ends it, once that has been asked for
	acts                          int

	client *client.Client
	probed map[int32]bool
	// peaks has, for each broker that has seen the end, the most that its log had held by then.
	peaks map[int32]int64
}

func (l *Workload) startTenant(name string, settings plan.Tenant) {
	t := &tenant{mechanism: settings.Mechanism, partition: client.Partition{Topic: l.plan.Topics[0].Name}}
	t.agent = l.newAgent(name, settings.Client, client.Options{}, t)
	l.tenants = append(l.tenants, t)
}

func (t *tenant) anyBroker() int32 {
	brokers := t.plan.Brokers()
	return brokers[t.random.IntN(len(brokers))]
}

func (t *tenant) act() {
	if t.winding {
		return
	}
	if len(t.leases) == 0 {
		t.begin()
	}
	l := t.leases[len(t.leases)-1]
	switch l.acts++; {
	case l.acts >= mostActs, l.acts >= leastActs && l.ended():
		t.begin()
	case t.random.IntN(2) == 0:
		t.end(l)
	}
	if state, exists := t.oracle.State(t.partition); exists && state.Leader > 0 {
		t.probe(l, state.Leader)
	}
	t.probe(t.leases[t.random.IntN(len(t.leases))], t.anyBroker())
}

func (t *tenant) begin() {
	t.begun++
	user := fmt.Sprintf("%s-%d", t.host.Name, t.begun)
	l := &lease{
		user: user, allowance: view.Entry{Kind: view.Allowance, Name: "User:" + user}, denial: view.Entry{Kind: view.Denial, Name: "User:" + user},
		via: map[view.Entry]int32{}, probed: map[int32]bool{}, peaks: map[int32]int64{},
	}
	options := t.options
	options.Login, options.MaxVersions = config.Login{Mechanism: t.mechanism, User: user, Password: tenantPassword}, map[kmsg.Key]int16{kmsg.Fetch: fetchByName}
	if t.mechanism == config.OAuthBearer {
		l.flaw = []flaw{"", "", "", "", expired, elsewhere, forged}[t.random.IntN(7)]
		options.Login.Password = token(user, t.env.Clock.WallMs(), l.flaw)
	} else {
		l.credential = view.Entry{Kind: view.Credential, Name: user}
		t.create(l, l.credential)
	}
	t.create(l, l.allowance)
	l.client = client.New(t.env, options)
	if t.leases, t.others = append(t.leases, l), append(t.others, l.client); len(t.leases) > keptLeases {
		t.others[0].Close()
		t.leases, t.others = t.leases[1:], t.others[1:]
	}
}

func (l *lease) ended() bool { return l.ender != view.Entry{} }

// end takes the right away in one of three ways, if it has come to be.
func (t *tenant) end(l *lease) {
	switch e := []view.Entry{l.allowance, l.credential, l.denial}[t.random.IntN(3)]; {
	case l.ended():
	case e == l.denial && t.oracle.InForce(l.allowance):
		l.ender = e
		t.create(l, e)
	case t.oracle.InForce(e):
		t.revoke(l, e)
	}
}

// granted is told of each entry that is committed. Some are deleted before the broker that asked has its answer.
func (t *tenant) granted(e view.Entry) {
	for _, l := range t.leases {
		if broker, own := l.via[e]; own {
			if t.oracle.Note(plan.RightGranted, broker); e != l.denial && t.random.IntN(3) == 0 {
				t.soon(func() { t.revoke(l, e) })
			}
		}
	}
}

// knowsEnd reports whether a broker has seen the lease end, in any of its lives.
func (t *tenant) knowsEnd(l *lease, broker int32) bool {
	s := t.oracle.Sighting(broker, l.ender)
	return s.Gone || s.Had && l.ender == l.denial
}

func (t *tenant) sighted(broker int32) {
	for _, l := range t.leases {
		if _, noted := l.peaks[broker]; !noted && t.knowsEnd(l, broker) {
			l.peaks[broker] = t.oracle.Peak(t.partition, broker)
			t.oracle.Note(plan.RightWithdrawn, broker)
		}
	}
}

// probe fetches from the end of the log, so that the request waits at the leader while the right goes.
func (t *tenant) probe(l *lease, broker int32) {
	if l.probed[broker] {
		return
	}
	row := kmsg.NewFetchRequestTopicPartition()
	row.FetchOffset, row.PartitionMaxBytes = t.oracle.End(t.partition), 1
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(t.options.RequestTimeout.Milliseconds()/2), 1, 1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.partition.Topic, Partitions: []kmsg.FetchRequestTopicPartition{row}}}
	knewEnd := t.knowsEnd(l, broker)
	knewUser := l.flaw == "" && (t.mechanism == config.OAuthBearer || t.oracle.Sighting(broker, l.credential).Had)
	knewRight := t.oracle.Sighting(broker, l.allowance).Had
	l.probed[broker] = true
	l.client.Request(t.plan.Address(broker), request, func(response kmsg.Response, err error) {
		l.probed[broker] = false
		answered := err == nil
		var row kmsg.FetchResponseTopicPartition
		if answered {
			row = response.(*kmsg.FetchResponse).Topics[0].Partitions[0]
		}
		locked, denied := errors.Is(err, kerr.SaslAuthenticationFailed), row.ErrorCode == kerr.TopicAuthorizationFailed.Code
		peak, knowsEnd := l.peaks[broker]
		switch honoured := answered && !denied; {
		case answered && l.flaw != "":
			t.fail(unearnedRight, "node %d has let %s in with a token that %s", broker, l.user, l.flaw)
		case honoured && !t.oracle.EverInForce(l.allowance), answered && t.mechanism != config.OAuthBearer && !t.oracle.EverInForce(l.credential):
			t.fail(unearnedRight, "node %d has served %s, whose rights have never been committed", broker, l.user)
		case knewEnd && (honoured || answered && l.ender == l.credential):
			t.fail(revokedRight, "node %d had seen the change of the %s of %s before it was asked, and has answered all the same", broker, l.ender.Kind, l.user)
		case knowsEnd && honoured && row.HighWatermark > peak:
			t.fail(revokedRight, "node %d has read up to %d for %s, though its log ended at %d when it saw the change of the %s", broker, row.HighWatermark, l.user, peak, l.ender.Kind)
		case !l.ended() && (locked && knewUser || denied && knewRight):
			t.fail("refused", "node %d has turned %s away, whose rights it had seen: %v", broker, l.user, errors.Join(err, kerr.ErrorForCode(row.ErrorCode)))
		case knewEnd && (locked || denied):
			t.oracle.Note(plan.TenantStopped, broker)
		case honoured && !knowsEnd && slices.ContainsFunc(t.plan.Brokers(), func(other int32) bool { return t.knowsEnd(l, other) }):
			t.oracle.Note(plan.StaleRight, broker)
		}
	})
}

// The kinds of failure that a tenant finds.
const (
	unearnedRight = "unearned-right"
	revokedRight  = "revoked-right"
)

func (t *tenant) waiting() string {
	if t.open > 0 {
		return "the deletion of a right"
	}
	return ""
}
