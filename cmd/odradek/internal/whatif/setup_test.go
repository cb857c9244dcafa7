package whatif

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFilesShapeThePlan(t *testing.T) {
	tests := []struct {
		server, producer string
		brokers          int
		want             []string
	}{
		{"", "", 3, []string{"node 3\n", "factor=3", "acks=all plain=false retries=2147483647 in-flight=5 codec=none timeout=30s delivery=2m0s"}},
		{"default.replication.factor=2 min.insync.replicas=1 min.insync.replicas=2", "", 3, []string{"factor=2", "set min.insync.replicas=2\n"}},
		{"unclean.leader.election.enable=TRUE", "acks=-1 compression.type=LZ4", 3, []string{"enable=true\n", "acks=all", "codec=lz4"}},
		{"", "acks=1", 3, []string{"acks=1 plain=true"}},
		{"", "retries=0", 3, []string{"plain=true retries=0"}},
		{"", "request.timeout.ms=200000", 3, []string{"timeout=3m20s delivery=3m20s"}},
		{"", "", 2, []string{"node 1\nnode 2 roles=broker\n", "factor=2"}},
		{"broker.rack=eu-1a", "", 6, []string{"node 1 rack=rack1\nnode 2 roles=broker rack=rack1\nnode 3 rack=rack2\n"}},
		{"process.roles=broker controller.quorum.voters=9@c:9093", "", 3, []string{"node 3 roles=broker\nnode 4 roles=controller\ntopic"}},
		{"zookeeper.connect=a:2181,b:2181,c:2181,d:2181/kafka", "", 3, []string{"zookeeper servers=3"}},
	}
	for _, test := range tests {
		u, err := Setup{Server: properties(t, "s", test.server), Producer: properties(t, "p", test.producer), Brokers: test.brokers}.resolve()
		if err != nil {
			t.Fatal(err)
		}
		if plan := u.plan(Faults()[0], 1); slices.ContainsFunc(test.want, func(text string) bool { return !strings.Contains(plan, text) }) {
			t.Errorf("%+v:\n%s", test, plan)
		}
	}
}

func TestEveryKeyThatIsNotSimulatedIsNamed(t *testing.T) {
	u, err := Setup{
		Server:   properties(t, "s", "min.insync.replicas=2 min.insync.replica=3 log.dirs=/a ssl.key.password=secret background.threads=4 default.replication.factor=1"),
		Producer: properties(t, "p", "acks=all request.required.acks=-1 linger.ms=5"), Brokers: 3, Factor: 3,
	}.resolve()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range u.skipped {
		got = append(got, s.Keys...)
	}
	want := []string{"min.insync.replica", "log.dirs", "ssl.key.password", "background.threads", "default.replication.factor", "request.required.acks", "linger.ms"}
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(u.skipped[0].Why, minISRKey) {
		t.Errorf("%v\n%s", u.skipped, diff)
	}
}

func TestSetupsThatAreRefused(t *testing.T) {
	tests := []struct {
		server, producer string
		brokers          int
		want             string
	}{
		{"", "", 8, "--brokers is 8"},
		{"log.dirs=/a min.insync.replicas=two", "", 3, `s:2: min.insync.replicas: "two"`},
		{"default.replication.factor=4", "", 3, "s:1: default.replication.factor is 4"},
		{"process.roles=controller", "", 3, "the file of a controller"},
		{"process.roles=broker", "", 5, "give --brokers 4"},
		{"process.roles=broker zookeeper.connect=a", "", 3, "remove one of the two"},
		{"min.insync.replicas=2 acks=1", "", 3, "s:2: acks is a setting of the producer"},
		{"KAFKA_MIN_INSYNC_REPLICAS=2", "", 3, "is no setting of a broker"},
		{"", "min.insync.replicas=2", 3, "is no setting of a producer"},
		{"", "socket.send.buffer.bytes=1024 log.dirs=data", 3, "p:2: log.dirs is a setting of a broker"},
		{"", "linger.ms=5 acks=2", 3, `p:2: acks: "2" is not one of`},
		{"", "request.required.acks=1", 3, "write it as acks"},
		{"", "spring.kafka.producer.acks=1", 3, "write it as acks"},
		{"", "KAFKA_ENABLE_IDEMPOTENCE=false", 3, "write it as enable.idempotence"},
		{"", "acks=1 enable.idempotence=true", 3, "p:2: enable.idempotence: needs acks=all"},
		{"", "max.in.flight.requests.per.connection=6", 3, "at most 5"},
		{"", "delivery.timeout.ms=1000", 3, "is less than request.timeout.ms"},
		{"", "retries=-1", 3, "is not a number from 0"},
	}
	for _, test := range tests {
		_, err := Setup{Server: properties(t, "s", test.server), Producer: properties(t, "p", test.producer), Brokers: test.brokers}.resolve()
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
