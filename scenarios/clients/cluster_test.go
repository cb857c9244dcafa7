//go:build peers

package clients

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

// An operator runs Kafka's tools against three nodes.
type operator struct {
	*rig.Cluster
	t *testing.T
}

// operate gives work a cluster of Odradek. In the long tier it also gives it one on
// ZooKeeper, and one of Apache Kafka, which shows that what it expects is what Kafka does.
func operate(t *testing.T, work func(operator), properties ...string) {
	rig.Need(t, rig.ApacheKafka)
	for _, subject := range []string{"odradek", "zookeeper", "kafka"} {
		if subject == "odradek" || rig.Long {
			t.Run(subject, func(t *testing.T) {
				layout := rig.Layout{Brokers: 3, Kafka: subject == "kafka", Properties: append([]string{"auto.leader.rebalance.enable=false"}, properties...)}
				if subject == "zookeeper" {
					layout.Ensemble = rig.StartEnsemble(t, 1)
					layout.Properties = append(layout.Properties, "zookeeper.session.timeout.ms=6000", "zookeeper.connection.timeout.ms=60000")
				}
				c := rig.StartCluster(t, layout)
				if subject == "kafka" {
					defer c.Kill() // its last node would wait minutes for a quorum to let it go
				}
				work(operator{c, t})
			})
		}
	}
}

func (o operator) try(tool, args string, patterns []string) (string, error) {
	if !strings.HasPrefix(args, "--bootstrap") {
		args = "--bootstrap-server " + o.Brokers[0].Address + " " + args
	}
	output, err := rig.Output(rig.Java(tools+tool, strings.Fields(args)...))
	if err != nil {
		return output, fmt.Errorf("%w\n%s", err, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(output) {
			return output, fmt.Errorf("%s %s printed nothing like %q:\n%s", tool, args, pattern, output)
		}
	}
	return output, nil
}

// run runs a tool, whose output must match the patterns.
func (o operator) run(tool, args string, patterns ...string) string {
	o.t.Helper()
	output, err := o.try(tool, args, patterns)
	rig.Must(o.t, err)
	return output
}

// await repeats a tool until its output matches.
func (o operator) await(tool, args string, patterns ...string) {
	o.t.Helper()
	rig.Must(o.t, rig.Await(func() error {
		_, err := o.try(tool, args, patterns)
		return err
	}))
}

func (o operator) file(content string) string {
	path := filepath.Join(o.t.TempDir(), "input.json")
	write(o.t, path, content)
	return path
}

// plan returns the flag that moves partition 0 of orders to these replicas.
func (o operator) plan(replicas string) string {
	return " --reassignment-json-file " + o.file(`{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[`+replicas+`]}]}`)
}

const (
	topicsTool   = "TopicCommand"
	configsTool  = "ConfigCommand"
	reassignTool = "reassign.ReassignPartitionsCommand"
	electionTool = "LeaderElectionCommand"
	logDirsTool  = "LogDirsCommand"
	quorumTool   = "MetadataQuorumCommand"
)

func TestKafkasToolsMoveAPartitionAndItsLeader(t *testing.T) {
	t.Parallel()
	operate(t, func(o operator) {
		o.run(topicsTool, "--create --topic orders --replica-assignment 1:2", "Created topic orders")
		produceWithFranz(o.t, trip{o.Addresses(), "orders", "none", "all", sample()})
		plan := o.plan("3,1")
		o.run(reassignTool, "--execute"+plan, "Successfully started partition reassignment for orders-0")
		o.await(reassignTool, "--verify"+plan, "Reassignment of partition orders-0 is completed", "Clearing broker-level throttles")
		o.run(electionTool, "--election-type preferred --topic orders --partition 0", `Successfully completed leader election \(PREFERRED\) for partitions orders-0`)
		o.await(topicsTool, "--describe --topic orders", `Leader: 3\tReplicas: 3,1\tIsr: (1,3|3,1)\t`)
		if o.HasQuorum() {
			o.run(quorumTool, "describe --status", `^LeaderId:\s+[123]$`, `^CurrentVoters:.*"id": 1,.*"id": 2,.*"id": 3,`)
		}
		same(o.t, "the moved records", lines(sample()), lines(readAll(o.t, o.Addresses(), "orders")))
	})
}
