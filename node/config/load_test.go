package config

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/multierr"
)

func load(t *testing.T, lines ...string) (*Server, []Notice, error) {
	t.Helper()
	properties, err := ParseProperties("f", []byte(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return Load(Host{Cores: 6, Name: "box"}, properties)
}

func mustLoad(t *testing.T, lines ...string) *Server {
	t.Helper()
	server, _, err := load(t, lines...)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestNoPropertiesMakeAWorkingLocalNode(t *testing.T) {
	got, notices, err := load(t)
	want := &Server{
		Cleanup: Cleanup{5 * time.Minute, true, 15 * time.Second, 128 << 20, 512 << 10, math.MaxInt64},
		Disks:   Disks{128 << 20, 4 << 20, 24 * time.Hour},
		NodeID:  1, IsBroker: true, IsController: true,
		Cluster: Cluster{
			InterBrokerListener: "PLAINTEXT", ElectionTimeout: time.Second, RequestTimeout: 2 * time.Second, SnapshotBytes: 20 << 20,
			HeartbeatInterval: 2 * time.Second, SessionTimeout: 9 * time.Second, ControlledShutdown: true, RebalanceInterval: 5 * time.Minute,
			MaxLag: 30 * time.Second, FetchWait: 500 * time.Millisecond, FetchMinBytes: 1, FetchMaxBytes: 1 << 20, FetchResponseBytes: 10 << 20,
			FetchBackoff: time.Second, FetchTimeout: 30 * time.Second, NearestReplica: true, DescribedPartitions: 2000,
		},
		Groups: Groups{
			InitialDelay: 3 * time.Second, MinSessionTimeout: 6 * time.Second, MaxSessionTimeout: 30 * time.Minute, MaxSize: math.MaxInt32,
			ConsumerProtocol: true, ConsumerMaxSize: math.MaxInt32, Assignors: []string{"uniform", "range"}, Upgrade: true, Downgrade: true,
			Defaults:         Group{45 * time.Second, 5 * time.Second, time.Second},
			MaxMetadataBytes: 4096, CommitTimeout: 5 * time.Second, LoadBytes: 5 << 20, Retention: 7 * 24 * time.Hour, RetentionCheckInterval: 10 * time.Minute,
			TopicPartitions: 50, TopicFactor: -1, TopicSegmentBytes: 100 << 20,
		},
		Transactions: Transactions{
			MaxTimeout: 15 * time.Minute, Expiration: 7 * 24 * time.Hour, ExpirationCheck: time.Hour, Verify: true, LoadBytes: 5 << 20,
			TopicPartitions: 50, TopicFactor: -1, TopicMinISR: 2, TopicSegmentBytes: 100 << 20,
		},
		Security: Security{
			FailureDelay: 100 * time.Millisecond, ToBrokers: Route{Listener: "PLAINTEXT", Protocol: Plaintext}, ToControllers: Route{Protocol: Plaintext},
			Guards: map[string]*Guard{"PLAINTEXT": {Protocol: Plaintext, MaxConnections: Unlimited, ConnectionRate: Unlimited}},
		},
		Limits:    Limits{Unlimited, Unlimited, Unlimited, map[string]int{}, time.Second, time.Second, math.MaxInt64, math.MaxInt64},
		Listeners: []Listener{{Name: "PLAINTEXT", Host: "localhost", Port: 9092, AdvertisedHost: "localhost", AdvertisedPort: 9092}},
		LogDirs:   []string{"data"}, MetadataLogDir: "data",
		NetworkThreads: 6, IOThreads: 6,
		MaxRequestBytes: 100 << 20, BudgetBytes: 128 << 20, SendBufferBytes: -1, ReceiveBufferBytes: -1,
		ConnectionMaxIdle: 10 * time.Minute, FetchMaxBytes: 55 << 20,
		AutoCreateTopics: true, DeleteTopics: true, DefaultPartitions: 1, DefaultReplicationFactor: 1,
		CheckpointInterval: time.Minute, ProducerIDExpiration: 24 * time.Hour,
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Server{}, Guard{})); err != nil || notices != nil || diff != "" {
		t.Errorf("error %v, notices %v, -want +got:\n%s", err, notices, diff)
	}
}

func TestValuesForgiveSpacesAndCaseAndTheLastWins(t *testing.T) {
	s := mustLoad(t, "num.partitions=many", "num.partitions=\u00a0+03", "delete.topic.enable=FALSE", "broker.id=7",
		"log.dirs= /a/ , /b//c,/a", "log.dir=/ignored", "connections.max.idle.ms="+maxLong)
	got := Server{NodeID: s.NodeID, DefaultPartitions: s.DefaultPartitions, DeleteTopics: s.DeleteTopics,
		LogDirs: s.LogDirs, MetadataLogDir: s.MetadataLogDir, ConnectionMaxIdle: s.ConnectionMaxIdle}
	want := Server{NodeID: 7, DefaultPartitions: 3, LogDirs: []string{"/a", "/b/c"}, MetadataLogDir: "/a",
		ConnectionMaxIdle: time.Duration(math.MaxInt64).Truncate(time.Millisecond)}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Server{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEveryBadValueIsReportedAtOnce(t *testing.T) {
	_, _, err := load(t, "log.retention.hours=7d", "num.partitions=0", "node.id=99999999999999999999", "delete.topic.enable=yes",
		"log.cleanup.policy=delete,", "log.cleaner.min.cleanable.ratio=1.5", "compression.gzip.level=0", "controller.quorum.voters=5@a:1")
	var got []string
	for _, problem := range multierr.Errors(err) {
		got = append(got, problem.Error())
	}
	want := []string{
		`f:1: log.retention.hours: "7d" is not a number`,
		`f:2: num.partitions: 0 is too small: the least is 1`,
		`f:3: node.id: 99999999999999999999 is too large: the most is 2147483647`,
		`f:4: delete.topic.enable: "yes" is not one of true, false`,
		`f:5: log.cleanup.policy: "delete," has an empty item`,
		`f:6: log.cleaner.min.cleanable.ratio: 1.5 is not between 0 and 1`,
		`f:7: compression.gzip.level: 0 is not a level: use 1 to 9, or -1 for gzip's default`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestOneMistakeMakesOneLine(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{"node.id=1\nbroker.id=2", "f:2: broker.id: 2 differs from node.id, which is 1 (f:1)"},
		{"process.roles=broker", "f:1: process.roles: has no controller"},
		{"controller.quorum.voters=1@a:1,2@b:1,3@c:1,4@d:1,5@e:1,6@f:1,7@g:1,8@h:1", "names 8 voters"},
		{"controller.quorum.voters=2@a:1", "node 1 is a controller, but not one of the voters"},
		{"controller.quorum.voters=1@a:1,1@b:1,2@c:1", `"1@b:1" repeats`},
		{"controller.quorum.voters=1@a:1,2@b:1,3@c:1", "other nodes cannot reach this controller"},
		{"controller.quorum.voters=1@a:9092,2@b:9092,3@c:9092", "the port of its listener for clients"},
		{"broker.heartbeat.interval.ms=9000", "would be fenced between two heartbeats"},
		{"replica.lag.time.max.ms=100", "is less than replica.fetch.wait.max.ms"},
		{"replica.selector.class=com.example.Mine", "cannot load Java classes"},
		{"controller.quorum.voters=a:1", `"a:1" is not id@host:port`},
		{"controller.quorum.bootstrap.servers=a:1,b:1,c:1,d:1,e:1,f:1,g:1,h:1", "names 8 voters"},
		{"controller.quorum.bootstrap.servers=a", `"a" is not host:port`},
		{"zookeeper.connect=a:x", "is not host:port"},
		{"zookeeper.connect=/kafka", "names no server"},
		{"zookeeper.connect=a/k,b/k", "write the chroot once"},
		{"zookeeper.connect=a/k//x", "does not allow the path"},
		{"zookeeper.connect=a/zookeeper", "does not allow the path"},
		{"zookeeper.connect=a/k # c", "has a space"},
		{"zookeeper.connect=a\nprocess.roles=broker", "remove one of the two"},
		{"zookeeper.connect=a\nzookeeper.set.acl=true", "open to all"},
		{"authorizer.class.name=Strict", "cannot load Java classes"},
		{"log.dirs=", "names no directory"},
		{`log.dirs="/a"`, "has quotes"},
		{"log.dirs=/a # fast disk", "has a comment"},
		{"metadata.log.dir=~/a", "is not expanded"},
		{`log.dirs=\u0000`, "has a NUL character"},
		{"log.cleaner.min.compaction.lag.ms=2\nlog.cleaner.max.compaction.lag.ms=1", "2 is more than"},
		{"listeners=", "has no listener for clients"},
		{"listeners=localhost:9092\nadvertised.listeners=PLAINTEXT://a:1", `"localhost:9092" is not NAME://host:port`},
		{"listeners=PLAINTEXT://a:65536", "is not NAME://host:port"},
		{"listeners=PLAINTEXT://a b:1", "is not NAME://host:port"},
		{"listeners=PLAINTEXT://:1,plaintext://:2", "PLAINTEXT is named twice"},
		{"listeners=PLAINTEXT://:1,C://a:1\ncontroller.listener.names=C", "PLAINTEXT and C both use port 1"},
		{"listeners=PLAINTEXT://:1\ncontroller.listener.names=PLAINTEXT", "has no listener for clients"},
		{"listeners=PLAINTEXT://0.0.0.0:1", "f:1: listeners: PLAINTEXT would advertise 0.0.0.0"},
		{"advertised.listeners=PLAINTEXT://0.0.0.0:1", "f:1: advertised.listeners: PLAINTEXT advertises 0.0.0.0"},
		{"advertised.listeners=PLAINTEXT://[::]:1", "PLAINTEXT advertises ::"},
		{"advertised.listeners=OUT://a:1", "OUT is not one of the listeners"},
		{"inter.broker.listener.name=IN", `"IN" is not one of the listeners`},
		{"listeners=SSL://:1", "listener.name.ssl.ssl.keystore.location: is not set"},
		{"listeners=A://:1\nlistener.security.protocol.map=A:sasl_plaintext", "this release has no Kerberos"},
		{"super.users=User:a,User:b", "a comma where a semicolon must be"},
		{"listeners=SSL://:1,C://:2\ncontroller.listener.names=C\nssl.keystore.location=a", "C has no protocol, and another listener has TLS"},
		{"super.users=admin", `write "User:admin"`},
		{"ssl.principal.mapping.rules=RULE:(/x/", "is not a pattern"},
		{"max.connections.per.ip.overrides=a", `"a" is not address:count`},
		{"http.listener=http://a:1", `f:1: http.listener: "http://a:1" is not host:port`},
		{"http.listener=:1\nhttp.security.listener.name=out", `"OUT" is not one of [PLAINTEXT]`},
		{"http.listener=:1\nlisteners=PLAINTEXT://:2,SSL://:3\nssl.keystore.location=a", "name one of [PLAINTEXT SSL] in http.security.listener.name"},
		{"listeners=A://:1", "add A:PLAINTEXT to listener.security.protocol.map"},
		{"listener.security.protocol.map=PLAINTEXT:TLS", `"TLS" is not one of`},
		{"listener.security.protocol.map=PLAINTEXT", `"PLAINTEXT" is not NAME:PROTOCOL`},
	} {
		_, _, err := load(t, test.file)
		if len(multierr.Errors(err)) != 1 || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want one error with %s", test.file, err, test.want)
		}
	}
}

func TestListenersGetTheirAdvertisedAddresses(t *testing.T) {
	for _, test := range []struct {
		file string
		want []Listener
	}{
		{"listeners=plaintext://:9092,ctl://0.0.0.0:9093\ncontroller.listener.names=Ctl",
			[]Listener{{"PLAINTEXT", false, "", 9092, "box", 9092}, {"CTL", true, "0.0.0.0", 9093, "box", 9093}}},
		{"advertised.listeners=PLAINTEXT://far:19092", []Listener{{"PLAINTEXT", false, "", 9092, "far", 19092}}},
		{"listeners=A://0.0.0.0:1,B://[::1]:1\nadvertised.listeners=A://:2\nlistener.security.protocol.map=A:PLAINTEXT, b : plaintext,SSL:SSL",
			[]Listener{{"A", false, "0.0.0.0", 1, "box", 2}, {"B", false, "::1", 1, "::1", 1}}},
		{"listeners=PLAINTEXT://a:0,C://a:0\ncontroller.listener.names=C",
			[]Listener{{"PLAINTEXT", false, "a", 0, "a", 0}, {"C", true, "a", 0, "a", 0}}},
	} {
		if diff := cmp.Diff(test.want, mustLoad(t, test.file).Listeners); diff != "" {
			t.Errorf("%q: -want +got:\n%s", test.file, diff)
		}
	}
}

func TestAKeyThatDoesNothingIsNamed(t *testing.T) {
	_, got, err := load(t, "num.partitons=3", "retention.ms=1", "KAFKA_LOG_DIRS=/a", "colour=secret",
		"log.preallocate=true", "listener.name.a.ssl.key.password=secret", "log.preallocate=false",
		"background.threads=4", "metrics.jmx.include=a", "inter.broker.protocol.version=3.9", "num.io.threads=2",
		"controller.listener.names=C")
	want := []Notice{
		{true, `f:1: unknown key "num.partitons" is ignored; did you mean num.partitions?`},
		{true, `f:2: unknown key "retention.ms" is ignored; did you mean log.retention.ms?`},
		{true, `f:3: unknown key "KAFKA_LOG_DIRS" is ignored; did you mean log.dirs?`},
		{true, `f:4: unknown key "colour" is ignored`},
		{false, "not in effect in this release: log.preallocate"},
		{false, "unused, as they apply only to the JVM: background.threads, metrics.jmx.include"},
		{false, "unused, as Kafka 4 no longer has them: inter.broker.protocol.version"},
		{true, `f:12: controller.listener.names: "C" is not one of the listeners, and is ignored`},
		{true, "f:6: listener.name.a.ssl.key.password: is ignored, as it names no listener or mechanism of this node; write them in lower case"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, -want +got:\n%s", err, diff)
	}
}

func TestEveryDefaultIsCanonicalAndEveryNameIsListedOnce(t *testing.T) {
	for _, table := range []table{brokerTable, topicTable} {
		for i, s := range table {
			if i > 0 && table[i-1].name == s.name {
				t.Errorf("%s is listed twice", s.name)
			}
			if got, err := s.parse(s.fallback); s.fallback != null && (err != nil || got != s.fallback) {
				t.Errorf("%s: the default %q reads as %q, %v", s.name, s.fallback, got, err)
			}
		}
	}
}

func TestAnOddValueIsAcceptedOrRefusedByName(t *testing.T) {
	for _, s := range brokerTable {
		for _, value := range []string{"", ",", "0", "-1", "true", maxInt, maxLong, "1e999", ":", "@", "A://[:1", null} {
			if _, _, err := Load(Host{}, []Property{{s.name, value, "here"}}); err != nil && !strings.Contains(err.Error(), s.name) {
				t.Errorf("%s=%q: %v", s.name, value, err)
			}
		}
	}
}
