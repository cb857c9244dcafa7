package mirror

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/node/config"
)

// loadLines reads some lines behind four that enable A->B.
func loadLines(lines ...string) (*Settings, []string, error) {
	var properties []config.Property
	for i, line := range append([]string{"clusters=A, B", "A.bootstrap.servers=a:1", "B.bootstrap.servers=SSL://b:1,[::1]:2", "A->B.enabled=true"}, lines...) {
		key, value, _ := strings.Cut(line, "=")
		properties = append(properties, config.Property{Key: key, Value: value, Origin: fmt.Sprint("mm2:", i+1)})
	}
	return Load(properties, nil)
}

const identical = "replication.policy.class=org.apache.kafka.connect.mirror.IdentityReplicationPolicy"

func TestWhichTopicsAreCopiedUnderWhichNames(t *testing.T) {
	topics := []string{"orders", "orders.eu", "B.orders", "C.B.orders", "AB.orders", "_schemas", "__mine", "__consumer_offsets", "mm2-state.B.internal", "B.checkpoints.internal"}
	for want, lines := range map[string][]string{
		"A.orders A.orders.eu A.AB.orders A._schemas":                    nil,
		"A.orders _schemas":                                              {"topics=nothing", "A->B.topics=orders, refunds", "sync.schemas.enabled=true"},
		"A-orders A-B.orders":                                            {"topics=(B.)?orders.*", "topics.blacklist=.*eu", "replication.policy.separator=-"},
		"orders orders.eu B.orders C.B.orders AB.orders _schemas __mine": {identical, "topics.exclude="},
	} {
		s, notices, err := loadLines(lines...)
		if err != nil || len(notices) > 0 {
			t.Fatalf("%q: %v, %q", lines, err, notices)
		}
		var copies []string
		for _, topic := range topics {
			if r := s.routes[0]; r.selects(topic) {
				copies = append(copies, r.copyName(topic))
			}
		}
		if got := strings.Join(copies, " "); got != want {
			t.Errorf("%q: got %s, want %s", lines, got, want)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for want, lines := range map[string][]string{
		"mm2:5: clusters: needs from 2 to 8 aliases":                  {"clusters=A"},
		"mm2:5: clusters: each alias comes once":                      {"clusters=A, B, A"},
		"no flow is enabled; add a line such as A->B.enabled=true":    {"A->B.enabled=false"},
		"C.bootstrap.servers is not set":                              {"clusters=A,B,C", "C->B.enabled=true"},
		"mm2:5: A.bootstrap.servers: address 2 is not host:port":      {"A.bootstrap.servers=a:1,b"},
		"mm2:5: A->B.topics: error parsing regexp":                    {"A->B.topics=(?!private).*"},
		`mm2:5: replication.factor: "many" is not a number`:           {"replication.factor=many"},
		`mm2:5: refresh.topics.interval.seconds: "5m" is not a`:       {"refresh.topics.interval.seconds=5m"},
		`mm2:5: replication.policy.class: "com.example.Own" is not`:   {"replication.policy.class=com.example.Own"},
		"mm2:5: A->B.transforms: needs classes of Java":               {"A->B.transforms=mask"},
		"B.sasl.mechanism: is not set":                                {"B.security.protocol=SASL_SSL"},
		"[A->B B->A] would copy topics in a circle":                   {identical, "B->A.enabled=true"},
		"[A->B B->A] would copy _schemas in a circle":                 {"B->A.enabled=true", "sync.schemas.enabled=true"},
		"[A->B B->C C->A] would copy topics in a circle; let each to": {identical, "clusters=A,B,C", "C.bootstrap.servers=c:1", "B->C.enabled=true", "C->A.enabled=true"},
	} {
		if _, _, err := loadLines(lines...); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", lines, err, want)
		}
	}
}

func TestEachKeyWithoutAnEffectIsNamedAndNoSecretIs(t *testing.T) {
	_, notices, err := loadLines("tasks.max=4", "A->B.emit.heartbeats.enabled=true", "B->A.topics=x", "topcs=x", "A.linger.ms=5", "B.linger.ms=5", "Zm9vYmFyU2VjcmV0=")
	want := []string{
		"mm2:5: tasks.max has no effect: it is Kafka Connect's, and this mirror is one process without it",
		"mm2:6: A->B.emit.heartbeats.enabled has no effect: this mirror writes no heartbeats; odradek mirror --status shows its lag",
		"mm2:7: B->A.topics has no effect: no enabled flow reads such a key",
		"mm2:8: topcs has no effect: no enabled flow reads such a key",
		"mm2:9: A.linger.ms has no effect: no enabled flow reads such a key",
		"mm2:11: this line has no effect: no enabled flow reads such a key",
	}
	if diff := cmp.Diff(want, notices); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
