package operations

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

var sample = regexp.MustCompile(`^(([a-z_]+)(?:\{(?:[a-z]+="(?:[^"\\\n]|\\["\\n])*",?)+\})?) (-?[0-9.]+)\n$`)

// scrape adds up the samples of some nodes, and holds each page to Prometheus's format.
func scrape(t *testing.T, urls ...string) map[string]float64 {
	sums := map[string]float64{}
	for _, url := range urls {
		_, text := ask(t, url+"/metrics", "")
		family, seen := "", map[string]bool{}
		for line := range strings.Lines(text) {
			id := line
			if declared, ok := strings.CutPrefix(line, "# TYPE "); ok {
				family = strings.Fields(declared)[0]
			} else if parts := sample.FindStringSubmatch(line); parts != nil && parts[2] == family {
				value, _ := strconv.ParseFloat(parts[3], 64) // the pattern has checked it
				id, sums[parts[1]] = parts[1], sums[parts[1]]+value
			} else {
				t.Fatalf("%q is no sample of %s", line, family)
			}
			if seen[id] {
				t.Fatalf("%q comes twice", id)
			}
			seen[id] = true
		}
	}
	return sums
}

// awaitSums wants those values, or with -1 any above 0.
func awaitSums(t *testing.T, want map[string]float64, urls ...string) {
	t.Helper()
	rig.Must(t, rig.Await(func() (wrong error) {
		sums := scrape(t, urls...)
		for name, value := range want {
			if got, ok := sums[name]; !ok || got != value && (value != -1 || got <= 0) {
				wrong = errors.Join(wrong, fmt.Errorf("%s is %v (%t), not %v", name, got, ok, value))
			}
		}
		return wrong
	}))
}

func TestMetricsAddUpOverTheNodesAndShowALostBroker(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.commit(t, "a \"strange\"\nname\\")
	rig.Client(t, s.Bootstrap(), kgo.ConsumeTopics("orders")).PollFetches(t.Context())
	awaitSums(t, map[string]float64{
		"kafka_brokers": 3, "kafka_controller_kafkacontroller_activecontrollercount": 1, "odradek_ready": 3,
		"kafka_server_replicamanager_underreplicatedpartitions": 0, "kafka_server_replicamanager_leadercount": 6,
		`kafka_server_brokertopicmetrics_messagesin_total{topic="orders"}`:                  10,
		`kafka_server_brokertopicmetrics_bytesout_total{topic="orders"}`:                    -1,
		`kafka_network_requestmetrics_requests_total{request="Produce"}`:                    -1,
		`kafka_network_requestmetrics_totaltimems{request="Produce",quantile="0.99"}`:       -1,
		`kafka_topic_partition_current_offset{topic="orders",partition="0"}`:                10,
		`kafka_log_log_logendoffset{topic="orders",partition="0"}`:                          30,
		`kafka_consumergroup_lag{consumergroup="billing",topic="orders",partition="0"}`:     7,
		`kafka_consumergroup_lag_sum{consumergroup="a \"strange\"\nname\\",topic="orders"}`: 7,
	}, s.URLs()...)

	s.Isolate(3)
	awaitSums(t, map[string]float64{
		"kafka_brokers": 2, "kafka_controller_kafkacontroller_fencedbrokercount": 1, "kafka_controller_kafkacontroller_offlinepartitionscount": 0,
		"kafka_server_replicamanager_underreplicatedpartitions": 6, "kafka_server_replicamanager_isrshrinks_total": -1,
	}, s.URLs()[:2]...)
	awaitSums(t, map[string]float64{"kafka_controller_kafkacontroller_activecontrollercount": 0}, s.URLs()[2])
}

func TestANodeThatWaitsForItsQuorumIsAliveAndNotReady(t *testing.T) {
	t.Parallel()
	c, err := rig.NewCluster(t.TempDir(), rig.Layout{Brokers: 3, Properties: []string{"http.listener=127.0.0.1:0"}})
	rig.Must(t, err)
	t.Cleanup(c.Kill)
	first := c.Brokers[0]
	first.Command = append(first.Command, "--pprof", "127.0.0.1:0")
	rig.Must(t, first.Launch())
	rig.AwaitLog(t, first, "listening for HTTP")
	expect(t, 200, "ok", httpOf(t, first)+"/healthz", "")
	expect(t, 503, "starting", httpOf(t, first)+"/readyz", "")
	expect(t, 200, "goroutine profile", regexp.MustCompile(`at=(\S+)`).FindStringSubmatch(first.Log())[1]+"goroutine?debug=1", "")

	rig.Must(t, errors.Join(c.Brokers[1].Launch(), c.Brokers[2].Start(), first.AwaitServing()))
	awaitSums(t, map[string]float64{"odradek_ready": 1}, httpOf(t, first))
	expect(t, 200, "ok", httpOf(t, first)+"/readyz", "")
}
