//go:build peers && long

package clients

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"odradek/scenarios/internal/rig"
)

// A watcher ends a command as soon as it has printed what is expected.
type watcher struct {
	want *regexp.Regexp
	stop func()

	mu     sync.Mutex
	output []byte
}

func (w *watcher) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.output = append(w.output, p...); w.want.Match(w.output) {
		w.stop()
	}
	return len(p), nil
}

func expectOutput(t *testing.T, command *exec.Cmd, want string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	w := &watcher{want: regexp.MustCompile(want), stop: cancel}
	command.Stderr = w
	if _ = rig.RunUntil(ctx, command, w); !errors.Is(ctx.Err(), context.Canceled) { // how it ends is beside the point
		t.Errorf("it has not printed %q:\n%.3000s", want, w.output)
	}
}

// The scripts that other tests run in earnest are not here. docs/compatibility.md has them all.
func TestKafkasOtherScriptsWorkOrSayWhatIsAbsent(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	node := rig.StartNode(t, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=1")
	rig.Run(t, rig.Odradek(t, "topics", "--create", "--topic", "orders", "--bootstrap-server", node.Address))
	const absent = `(?i)does not support|not supported|UnsupportedVersion`
	for _, script := range []struct{ class, args, want string }{
		{"ProducerPerformance", "@ --topic orders --num-records 100 --record-size 10 --throughput -1", `100 records sent`},
		{"ConsumerPerformance", "@ --topic orders --num-records 100 --group billing", `, 100, `},
		{"GetOffsetShell", "@ --topic orders", `orders:0:100`},
		{"GroupsCommand", "@ --list", `billing +Classic +consumer`},
		{"VerifiableProducer", "@ --topic orders --max-messages 5", `"acked":5`},
		{"VerifiableConsumer", "@ --topic orders --group-id audit --max-messages 105", `"offsets_committed".*"offset":105.*"success":true`},
		{"EndToEndLatency", "@ --topic latency --num-records 20 --producer-acks all --record-size 10", `Percentiles: `},
		{"StreamsResetter", "@ --application-id counting --input-topics orders", `Offset: 0\s+Done`},
		{"ReplicaVerificationTool", "--broker-list " + node.Address + " --topics-include orders --report-interval-ms 100", `max lag is 0`},
		{"BrokerApiVersionsCommand", "@", `Fetch\(1\): 4 to 18 \[usable: 18\]`},
		{"ClusterTool", "cluster-id @", `Cluster ID: \S{22}`},
		{"ClusterTool", "list-endpoints @", `1 +127.0.0.1 +\d+ +null +unfenced +broker`},
		{"FeatureCommand", "@ describe", `metadata.version.*FinalizedVersionLevel: 4.4`},

		{"ClientMetricsCommand", "@ --alter --name some --interval 1000", `Only topics, brokers and groups have settings`},
		{"DelegationTokenCommand", "@ --describe --command-config /dev/null", absent},
		{"consumer.ConsoleShareConsumer", "@ --topic orders", absent},
		{"consumer.group.ShareGroupCommand", "@ --describe --group billing --state", absent},
		{"ShareConsumerPerformance", "@ --topic orders --num-records 1", absent},
		{"VerifiableShareConsumer", "@ --topic orders --group-id sharing", absent},
		{"streams.StreamsGroupCommand", "@ --describe --group billing", absent},
	} {
		t.Run(script.class, func(t *testing.T) {
			args := strings.Fields(strings.Replace(script.args, "@", "--bootstrap-server "+node.Address, 1))
			expectOutput(t, rig.Java("org.apache.kafka.tools."+script.class, args...), script.want)
		})
	}
}

// Its round trip writes records to a new topic, and fails unless a consumer gets every one.
func TestTrogdorMakesARoundTrip(t *testing.T) {
	rig.Need(t, rig.Trogdor)
	node := rig.StartNode(t, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=1")
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	dir, port := t.TempDir(), address[strings.LastIndex(address, ":")+1:]
	settings := filepath.Join(dir, "trogdor.conf")
	write(t, settings, `{"platform": "org.apache.kafka.trogdor.basic.BasicPlatform", "nodes": {"only": {"hostname": "127.0.0.1", "trogdor.agent.port": `+port+`}}}`)
	task := `{"class": "org.apache.kafka.trogdor.workload.RoundTripWorkloadSpec", "durationMs": 60000, "clientNode": "only", "bootstrapServers": "` + node.Address + `",
		"targetMessagesPerSec": 1000, "maxMessages": 500, "activeTopics": {"trip": {"numPartitions": 3, "replicationFactor": 1}}}`
	agent := rig.Trogdor.Java(dir, "org.apache.kafka.trogdor.agent.Agent", "--agent.config", settings, "--node-name", "only", "--exec", task)
	expectOutput(t, agent, `(?s)Task succeeded.*"totalReceived" : 500`)
}
