package conformance

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

var (
	survey = flag.Bool("survey", false, "do not fail at a difference, but print each kind")
	only   = flag.String("apis", "", "draw only the APIs whose names match this pattern")
)

// startMs is recent enough for retention to leave the records alone.
var startMs = time.Now().UnixMilli()

var properties = []string{
	"group.initial.rebalance.delay.ms=0", "group.consumer.assignment.interval.ms=0", "offsets.topic.num.partitions=1",
	"group.consumer.assignor.offload.enable=false", "group.coordinator.append.linger.ms=0",
	"transaction.state.log.num.partitions=1", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1",
	"auto.create.topics.enable=false", "log.segment.delete.delay.ms=0", rig.Authorizer, "super.users=User:ANONYMOUS",
}

// A bench is the two brokers, which all trials share.
type bench struct {
	odradek, kafka *rig.Broker
	apis           []kmsg.ApiVersionsResponseApiKey // that both serve
	trials, marks  int
	found          map[string]int // in a survey: each kind of difference
}

// A trial is a sequence of requests, about topics, groups and users of its own.
type trial struct {
	*rapid.T
	*bench
	ours, theirs *side
	story        []string
	cause        string // the request whose effect is being looked at
	// diverged says that the brokers may no longer be in the same state.
	diverged bool

	generation, memberEpoch int32
	epoch                   int16
	loners                  int // groups that were made for one join
}

func (t *trial) named(what string) string { return fmt.Sprintf("trial%d.%s", t.trials, what) }

var trialName = regexp.MustCompile(`trial\d+\.|__consumer_offsets|__transaction_state|barrier`)

func (t *trial) earlier(text string) bool {
	return slices.ContainsFunc(trialName.FindAllString(text, -1), func(name string) bool { return name != t.named("") })
}

func (t *trial) must(err error) {
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, strings.Join(t.story, "\n"))
	}
}

func (t *trial) differences(req kmsg.Request) (kmsg.Response, []difference) {
	var trees [2]tree
	var resp kmsg.Response
	for i, s := range []*side{t.ours, t.theirs} {
		var err error
		resp, err = s.ask(req)
		if t.must(err); s.silent {
			trees[i].value = "silence"
		} else if resp == nil {
			trees[i].value = "a closed connection"
		} else {
			trees[i] = t.treeOf(s, "", reflect.ValueOf(resp))
		}
	}
	return resp, differences(difference{field: kmsg.NameForKey(req.Key())}, trees[0], trees[1])
}

var (
	asking = regexp.MustCompile(`^(Describe|List|Fetch|Metadata|OffsetFetch|OffsetFor|Find|Api|SASL|ConsumerGroupDescribe)`)
	// Kafka's broker learns of these a little after it has answered them, and ends a transaction so too.
	altering = regexp.MustCompile(`^(Create|Delete(Topics|ACLs)|Alter|Incremental)`)
	ending   = regexp.MustCompile(`^(EndTxn|InitProducerID)`)
)

// put sends a request to both, and judges the replies.
func (t *trial) put(req kmsg.Request) {
	api := kmsg.NameForKey(req.Key())
	t.story = append(t.story, describe(req))
	resp, found := t.differences(req)
	unknown := func(d difference) bool { return t.reasonFor(req, d) == nil }
	for tries := 0; asking.MatchString(api) && tries < 3 && !*survey && slices.ContainsFunc(found, unknown); tries++ {
		time.Sleep(30 * time.Millisecond)
		resp, found = t.differences(req)
	}
	t.story[len(t.story)-1] += fmt.Sprintf("\n\t-> %.400s", plainly(reflect.ValueOf(resp)))
	for _, d := range found {
		known := t.reasonFor(req, d)
		if t.diverged = t.diverged || known == nil && !asking.MatchString(api) || known != nil && !known.harmless; known == nil {
			t.report(req, d)
		}
	}
	t.learn(resp)
	switch {
	case altering.MatchString(api):
		t.must(t.awaitMetadata())
	case !t.diverged && (api == "TxnOffsetCommit" || api == "Produce"): // which may begin a transaction without saying so
		t.cause = describe(req)
		t.put(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{t.named("shop")}})
		t.cause = ""
	case ending.MatchString(api):
		t.must(errors.Join(t.awaitMarkers(t.ours), t.awaitMarkers(t.theirs)))
	}
}

var particulars = regexp.MustCompile(`trial\d+\.|\d{3,}`)

func (t *trial) report(req kmsg.Request, d difference) {
	if !*survey {
		t.must(errors.New(d.String()))
	}
	kind := particulars.ReplaceAllString(difference{field: d.field, ours: d.ours, theirs: d.theirs}.String(), "_")
	if t.found[kind]++; t.found[kind] == 1 {
		fmt.Printf("%v\t%s\n", d, describe(req))
	}
}

// learn keeps what later requests need in order to be valid.
func (t *trial) learn(resp kmsg.Response) {
	switch r := resp.(type) {
	case *kmsg.JoinGroupResponse:
		if r.ErrorCode == 0 && t.theirs.members.of(r.MemberID) == memberSymbol(0) {
			t.generation = r.Generation
		}
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if r.ErrorCode == 0 {
			t.memberEpoch = max(r.MemberEpoch-int32(t.theirs.epochLead), 0)
		}
	case *kmsg.InitProducerIDResponse:
		if r.ErrorCode == 0 && t.theirs.producers.of(r.ProducerID) == producerSymbol(0) {
			t.epoch = r.ProducerEpoch
		}
	case *kmsg.EndTxnResponse:
		if r.ErrorCode == 0 && r.Version >= 5 {
			t.epoch = r.ProducerEpoch
		}
	}
}

// awaitMetadata changes a setting twice, and waits for Kafka's broker to show each. It has then acted on all that came before.
func (t *trial) awaitMetadata() (err error) {
	for i := 0; i < 2 && err == nil; i++ {
		t.marks++
		mark := strconv.Itoa(1e9 + t.marks)
		_, err = t.theirs.ask(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "barrier", Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "retention.ms", Value: &mark}},
		}}})
		err = errors.Join(err, t.theirs.await(&kmsg.DescribeConfigsRequest{Version: 1, Resources: []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "barrier", ConfigNames: []string{"retention.ms"},
		}}}, func(reply string) bool { return strings.Contains(reply, mark) }))
	}
	return err
}

func (t *trial) awaitMarkers(s *side) error {
	return s.await(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{t.named("shop"), t.named("none")}},
		func(reply string) bool { return !strings.Contains(reply, "Prepare") })
}

func (s *side) await(req kmsg.Request, enough func(reply string) bool) error {
	return rig.Await(func() error {
		resp, err := s.ask(req)
		if reply := plainly(reflect.ValueOf(resp)); err == nil && !enough(reply) {
			return errors.New(reply)
		}
		return err
	})
}

// open gives a trial a topic with records, a producer, and a group of each protocol.
func (t *trial) open() {
	orders := rawclient.Topic{Name: t.named("orders")}
	t.put(rawclient.CreateTopics(7, rawclient.NewTopic(orders.Name, 2)))
	t.put(orders.Produce(9, 0, rawclient.NewBatch(startMs, "a", "b", "c").Bytes()))
	t.put(&kmsg.InitProducerIDRequest{Version: 4, TransactionalID: new(t.named("shop")), TransactionTimeoutMillis: 600_000, ProducerID: -1, ProducerEpoch: -1})
	t.put(&kmsg.JoinGroupRequest{
		Version: 3, Group: t.named("classic"), SessionTimeoutMillis: 300_000, RebalanceTimeoutMillis: 300_000,
		ProtocolType: "test", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "even", Metadata: []byte{1}}},
	})
	if rapid.Bool().Draw(t.T, "stable") {
		t.put(&kmsg.SyncGroupRequest{Version: 3, Group: t.named("classic"), Generation: t.generation, MemberID: memberSymbol(0)})
	}
	if rapid.Bool().Draw(t.T, "modern") {
		t.put(&kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: t.named("modern"), MemberID: "modern-member", RebalanceTimeoutMillis: 300_000,
			SubscribedTopicNames: []string{orders.Name}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		})
	}
}

func (b *bench) try(rt *rapid.T) {
	b.trials++
	t := &trial{T: rt, bench: b, ours: newSide(b.odradek), theirs: newSide(b.kafka)}
	t.theirs.epochLead = 1
	defer func() {
		for _, s := range []*side{t.ours, t.theirs} {
			_, _ = s.ask(&kmsg.DeleteTopicsRequest{Version: 4, TimeoutMillis: 10_000, TopicNames: []string{t.named("orders"), t.named("new")}})
			s.hangUp()
		}
	}()
	// A trial keeps to a few APIs, so that their requests meet.
	var apis []kmsg.ApiVersionsResponseApiKey
	for range 8 {
		apis = append(apis, evenly(rt, "api", b.apis))
	}
	t.open()
	for steps := 40 - rapid.IntRange(0, 39).Draw(rt, "fewer"); steps > 0 && !t.diverged; steps-- {
		t.put(t.request(evenly(rt, "next", apis)))
	}
}

// prepare has both make the coordinators' topics, and finds the versions that both serve.
func (b *bench) prepare(t *testing.T) {
	var served [2][]kmsg.ApiVersionsResponseApiKey
	for i, s := range []*side{newSide(b.odradek), newSide(b.kafka)} {
		succeeds := func(reply string) bool { return !regexp.MustCompile(`ErrorCode:`).MatchString(reply) }
		for _, req := range []kmsg.Request{
			rawclient.CreateTopics(7, rawclient.NewTopic("barrier", 1)),
			&kmsg.FindCoordinatorRequest{Version: 1}, &kmsg.FindCoordinatorRequest{Version: 1, CoordinatorType: 1, CoordinatorKey: "barrier"},
			&kmsg.OffsetFetchRequest{Version: 7, Group: "barrier"},
			&kmsg.InitProducerIDRequest{TransactionalID: new("barrier"), TransactionTimeoutMillis: 1000},
		} {
			rig.Must(t, s.await(req, succeeds))
		}
		versions, err := s.ask(&kmsg.ApiVersionsRequest{})
		rig.Must(t, errors.Join(err, kerr.ErrorForCode(versions.(*kmsg.ApiVersionsResponse).ErrorCode)))
		served[i] = versions.(*kmsg.ApiVersionsResponse).ApiKeys
		s.hangUp()
	}
	for _, api := range served[0] {
		i := slices.IndexFunc(served[1], func(theirs kmsg.ApiVersionsResponseApiKey) bool { return theirs.ApiKey == api.ApiKey })
		if i < 0 || served[1][i].MaxVersion != api.MaxVersion || served[1][i].MinVersion < api.MinVersion {
			t.Fatalf("%s is not served at Kafka's versions", kmsg.NameForKey(api.ApiKey))
		}
		if api.MinVersion = served[1][i].MinVersion; api.ApiKey == kmsg.Produce.Int16() {
			api.MinVersion = 3 // both advertise the older ones, and refuse them
		}
		if regexp.MustCompile(*only).MatchString(kmsg.NameForKey(api.ApiKey)) {
			b.apis = append(b.apis, api)
		}
	}
}

func TestRepliesAreKafkas(t *testing.T) {
	if !rig.Long && !*survey {
		t.Skip("a long test")
	}
	b := &bench{found: map[string]int{}}
	b.kafka, b.odradek = rig.StartKafka(t, properties...), rig.StartNode(t, properties...)
	b.prepare(t)
	rapid.Check(t, b.try)
}
