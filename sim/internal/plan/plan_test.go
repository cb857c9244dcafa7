package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"odradek/node/config"
)

func TestParsingWhatAPlanPrintsGivesTheSamePlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SampledFrom(Scenarios()).Draw(t, "scenario").Generate(rapid.Uint64().Draw(t, "seed"))
		got, err := Parse("printed", want.String())
		if err != nil {
			t.Fatalf("%v in\n%v", err, want)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(config.Property{}, "Origin")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnErrorNamesItsLine(t *testing.T) {
	tests := []struct{ line, want string }{
		{"nod 1", `"nod" is not a directive`},
		{"version 2", `the plan has the version "2", and this build reads only 1`},
		{"seed", "seed takes one value"},
		{"length soon", `length: "soon" is not a duration from 0s to 24h0m0s`},
		{"network split=100", `split: "100" is not a number from 0 to 99`},
		{"network fast", `"fast" is not name=value`},
		{"node 3", "nodes are numbered in order"},
		{"set log.segment.bytes=1k", "log.segment.bytes"},
		{"set num.io.threads=2", "the simulator sets num.io.threads itself"},
		{"topic partitions=2", "a topic needs a name"},
		{"topic t shards=2", `"shards" is not one of [partitions factor replicas grow churn from]`},
		{"topic t grow=1 churn=1s", "a topic can grow or churn, but not both"},
		{"producer codec=zip", `codec: "zip" is not one of`},
		{"fetcher Fetch=3", `Fetch: "3" is not a number from 4 to `},
		{"at 5s pause", `a fault reads like "at 5s pause node 1 for 8s"`},
		{"at 5s melt node 1", `fault: "melt" is not one of`},
		{"at 5s pause node 2 for 8s", "there is no node 2 above this line"},
		{"at 5s reset node 1 for 8s", `"for" is not one of [percent when on file skip after]`},
		{"at 5s crash node 1 skip 2", "skip and after need something to wait for"},
		{"at 5s crash node 1 file .log", "file needs a disk call"},
		{"then crash node 1", "there is no step above"},
		{"at 5s crash leader(orders-0)", "there is no topic orders above this line"},
		{"at 5s crash boss", `"boss" is not a target`},
		{"at 5s crash it", `"it" needs a situation`},
		{"at 5s partition node 1 for 1s", `partition needs a peer`},
		{"at 5s elect node 1", "elect takes a partition"},
		{"at 5m crash node 1", "the faults end at 20s"},
		{"zookeeper servers=2", `servers: "2" is not one of [1 3 5]`},
		{"at 5s expire node 1", `there is no line "zookeeper" above this one`},
		{"writer late=10", "a writer needs its transactional id"},
		{"writer till acks=1", `"acks" is not one of`},
		{"member billing aborts=10", "expiry, aborts, stalls, late and holds need transactional=true"},
		{"at 5s pause writer 1 for 1s", "there is no writer 1 above this line"},
		{"at 5s far crash node 1", `there is no line "far node 1" above this one`},
		{"at 5s slow link by 1s", `there is no line "far node 1" above this one`},
		{"far zookeeper", "far takes one of"},
		{"far topic orders", "the far cluster has no node"},
		{"far node 1 roles=broker", "0 nodes are controllers"},
		{"mirror", "a mirror needs another cluster, with a topic that does not churn"},
		{"at 5s crash mirror 1", "there is no mirror 1 above this line"},
		{"expect luck", `expect: "luck" is not one of`},
		{"node 2", "2 nodes are controllers"},
		{"topic t factor=3", "the replicas of t do not fit on the brokers, which are [1]"},
		{"topic t replicas=2", "the replicas of t do not fit"},
		{"set offsets.topic.num.partitions=100000", "offsets.topic.num.partitions: a plan has at most 2000 partitions"},
		{"producer batches=1000 records=10000 bytes=1000000", "a burst (batches times records times bytes) is at most 256 MiB"},
		{"producer every=1ms bytes=1000000", "the clients would write about 57224 MiB in 20s, and the limit is 1024 MiB"},
	}
	for _, test := range tests {
		_, err := Parse("my.plan", "node 1 # the only one\r\n\n"+test.line)
		if want := "my.plan:3: " + test.want; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", test.line, err, want)
		}
	}
}

func TestTheLineThatGoesTooFarIsNamed(t *testing.T) {
	for lines, want := range map[string]string{
		"topic a partitions=1000 grow=1000\ntopic b": "my.plan:3: a plan has at most 100 topics, with 2000 partitions in all",
		strings.Repeat("fetcher\n", 200):             "my.plan:102: a plan has at most 100 producers, and as many of each other kind of client",
		strings.Repeat("at 1s wait\n", 2000):         "my.plan:1002: a plan has at most 1000 steps",
		strings.Repeat("#", MaxTextBytes):            "my.plan: a plan has at most 1048576 bytes",
	} {
		if _, err := Parse("my.plan", "node 1\n"+lines); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAPlanIsReadHoweverItWasSaved(t *testing.T) {
	const text = "node 1 # alone\ntopic orders partitions=2\nat 1s crash node 1 for 2s\n"
	want, _ := Parse("", text)
	for _, saved := range []string{
		"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"),
		strings.ReplaceAll(text, " ", "\t"), strings.ReplaceAll(text, " ", "\u00a0"),
	} {
		if got, err := Parse("", saved); err != nil || got.String() != want.String() {
			t.Errorf("%q gives %v: %v", saved, got, err)
		}
		if _, err := Parse("my.plan", saved+"oops"); err == nil || !strings.HasPrefix(err.Error(), "my.plan:4: ") {
			t.Errorf("%q and a bad line give %v", saved, err)
		}
	}
}

func TestATopicIsDurableByItsOwnSettingOrElseByTheBrokers(t *testing.T) {
	p, err := Parse("", "node 1\nset log.flush.interval.messages=1\ntopic inherits\ntopic lazy flush.messages=2")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]bool{true, false}, []bool{p.Durable("inherits"), p.Durable("lazy")}); diff != "" {
		t.Error(diff)
	}
}

func TestBrokersAllowAMembersShortSessionUnlessThePlanSaysOtherwise(t *testing.T) {
	for line, want := range map[string]time.Duration{"": 100 * ms, "set group.min.session.timeout.ms=7000": 7 * sec} {
		p, err := Parse("", "node 1\nmember billing\n"+line)
		if err != nil {
			t.Fatal(err)
		}
		if c, err := p.Config(1); err != nil || c.Groups.MinSessionTimeout != want {
			t.Errorf("%q: got %+v, %v", line, c, err)
		}
	}
}

func TestAPlanOnZooKeeperRefusesWhatCouldNotHappen(t *testing.T) {
	for line, want := range map[string]string{
		"at 1s crash server 4":     "the ensemble has no server 4",
		"at 1s wipe zookeeper":     "takes only crash, start, heal",
		"at 1s depose controller":  "depose takes no target",
		"node 2 roles=broker":      "remove the roles",
		"zookeeper chroot=/a/../b": "zookeeper.connect",
	} {
		if _, err := Parse("my.plan", "zookeeper\nnode 1\n"+line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestAMirrorsCopiesMustHaveNamesOfTheirOwn(t *testing.T) {
	for lines, want := range map[string]string{
		"far topic orders\nfar mirror":         "my.plan:5: this cluster has a topic orders of its own",
		"far mirror\nfar mirror prefixed=true": "my.plan:5: the mirrors of a cluster must agree",
	} {
		if _, err := Parse("my.plan", "node 1\ntopic orders\nfar node 1\n"+lines); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", lines, err, want)
		}
	}
}
