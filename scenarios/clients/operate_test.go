//go:build peers && long

package clients

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/scenarios/internal/rig"
)

func TestKafkasToolsOperateACluster(t *testing.T) {
	operate(t, func(o operator) {
		// Each goes on from what the one before has left.
		for _, step := range []struct {
			name string
			work func(operator)
		}{
			{"topics", operator.manageTopics},
			{"configs", operator.changeSettings},
			{"log-dirs", operator.listLogDirs},
			{"metadata-quorum", operator.describeQuorum},
			{"reassign-partitions", operator.reassign},
			{"leader-election", operator.elect},
		} {
			o.t.Run(step.name, func(t *testing.T) { step.work(operator{o.Cluster, t}) })
		}
	})
}

func (o operator) manageTopics() {
	o.run(topicsTool, "--create --topic spread --partitions 3 --replication-factor 3 --config min.insync.replicas=2")
	o.await(topicsTool, "--describe --topic spread", `PartitionCount: 3\tReplicationFactor: 3\tConfigs: min.insync.replicas=2`,
		`Leader: 1\tReplicas: 1,\d,\d\tIsr: \d,\d,\d\tElr: \tLastKnownElr: $`, `Leader: 2\t`, `Leader: 3\t`)
	o.run(topicsTool, "--alter --topic spread --partitions 4")
	if output, err := o.try(topicsTool, "--create --topic wide --replication-factor 4", nil); err == nil || !strings.Contains(strings.ToLower(output), "replication factor") {
		o.t.Errorf("four replicas on three brokers: %v", err)
	}
	o.run(topicsTool, "--create --topic orders --replica-assignment 1:2")
	o.run(topicsTool, "--delete --topic spread")
	o.await(topicsTool, "--list", `\Aorders\n\z`)
	produceWithFranz(o.t, trip{o.Addresses(), "orders", "none", "all", sample()})
}

func (o operator) changeSettings() {
	const topic, broker, all = " --entity-type topics --entity-name orders", " --entity-type brokers --entity-name 2", " --entity-type brokers --entity-default"
	o.run(configsTool, "--alter --add-config retention.ms=86400000,max.message.bytes=3000000"+topic, "Completed updating config for topic orders")
	o.run(configsTool, "--alter --delete-config max.message.bytes"+topic)
	o.await(configsTool, "--describe"+topic, `orders are:\n  retention.ms=86400000 sensitive=false synonyms=\{DYNAMIC_TOPIC_CONFIG:retention.ms=86400000\}\n\z`)
	o.run(configsTool, "--alter --add-config message.max.bytes=4000000"+all, "Completed updating default config for brokers")
	o.run(configsTool, "--alter --add-config message.max.bytes=5000000"+broker, "Completed updating config for broker 2")
	o.await(configsTool, "--describe"+all, `^  message.max.bytes=4000000 `)
	o.await(configsTool, "--describe"+broker, `DYNAMIC_BROKER_CONFIG:message.max.bytes=5000000, DYNAMIC_DEFAULT_BROKER_CONFIG:message.max.bytes=4000000`)
	o.await(configsTool, "--describe --all"+topic, `^  max.message.bytes=4000000 `)
	if _, err := o.try(configsTool, "--alter --add-config retention.ms=soon"+topic, nil); err == nil {
		o.t.Error("a value that is no number was taken")
	}
}

func (o operator) listLogDirs() {
	output := o.run(logDirsTool, "--describe --topic-list orders", regexp.QuoteMeta(o.Brokers[2].DataDir))
	sizes := regexp.MustCompile(`"partition":"orders-0","size":([1-9]\d+),"offsetLag":0,"isFuture":false`).FindAllStringSubmatch(output, -1)
	if len(sizes) != 2 || sizes[0][1] != sizes[1][1] {
		o.t.Errorf("want two replicas of one size:\n%s", output)
	}
}

func (o operator) describeQuorum() {
	if !o.HasQuorum() {
		o.t.Skip("ZooKeeper is the quorum")
	}
	active, err := o.AwaitQuorum()
	rig.Must(o.t, err)
	standby := o.Brokers[int(active.ID)%len(o.Brokers)]
	for _, by := range []string{"--bootstrap-server " + standby.Address, "--bootstrap-controller " + active.ControllerAddress, "--bootstrap-controller " + standby.ControllerAddress} {
		o.run(quorumTool, by+" describe --status", `^ClusterId:\s+[\w-]{22}$`, fmt.Sprintf(`^LeaderId:\s+%d$`, active.ID), `^HighWatermark:\s+[1-9]`,
			`^CurrentVoters:.*"CONTROLLER://`+regexp.QuoteMeta(standby.ControllerAddress), `^CurrentObservers:\s+\[\]$`)
		o.run(quorumTool, by+" describe --replication", fmt.Sprintf(`^%d\s.*\sLeader\s*$`, active.ID), fmt.Sprintf(`^%d\s+[\w-]{22}\s+\d+\s+\d+\s+\d{13}\s+\d{13}\s+Follower\s*$`, standby.ID))
	}
}

func (o operator) reassign() {
	topics := o.file(`{"version":1,"topics":[{"topic":"orders"}]}`)
	generated := o.run(reassignTool, "--generate --broker-list 2,3 --topics-to-move-json-file "+topics, `"replicas":\[1,2\]`, `"replicas":\[(2,3|3,2)\]`)
	_, proposal, _ := strings.Cut(generated, "Proposed partition reassignment configuration\n")

	// A move to a broker that is down lasts until it is cancelled. The tool would not start it.
	rig.Must(o.t, o.Brokers[2].Stop())
	moves, err := kadm.NewClient(rig.Client(o.t, o.Brokers[0].Address)).AlterPartitionAssignments(bounded(o.t), kadm.AlterPartitionAssignmentsReq{"orders": {0: {2, 3}}})
	rig.Must(o.t, errors.Join(err, moves.Error()))
	plan := o.plan("2,3")
	o.await(reassignTool, "--list", `^orders-0: replicas: 2,3,1\. adding: 3\. removing: 1\.$`)
	o.run(reassignTool, "--verify"+plan, "orders-0 is still in progress")
	o.run(reassignTool, "--cancel --preserve-throttles"+plan, "Successfully cancelled partition reassignment for: orders-0")
	o.await(reassignTool, "--list", "No partition reassignments found")
	o.await(topicsTool, "--describe --topic orders", `Replicas: (1,2|2,1)\t`)
	rig.Must(o.t, o.Start())

	plan = " --reassignment-json-file " + o.file(proposal)
	o.run(reassignTool, "--execute"+plan, "Successfully started")
	o.await(reassignTool, "--verify"+plan, "orders-0 is completed")

	plan = o.plan("1,2,3")
	o.run(reassignTool, "--execute --throttle 50000000"+plan, "throttle limit was set to 50000000 B/s", "Successfully started")
	o.await(reassignTool, "--verify"+plan, "orders-0 is completed", "Clearing topic-level throttles on topic orders")
	o.await(topicsTool, "--describe --topic orders", `ReplicationFactor: 3\t`, `Replicas: 1,2,3\tIsr: \d,\d,\d\t`)
}

func (o operator) elect() {
	rig.Must(o.t, o.Brokers[0].Stop())
	other := "--bootstrap-server " + o.Brokers[1].Address
	o.await(topicsTool, other+" --describe --under-replicated-partitions", `Topic: orders\tPartition: 0\tLeader: [23]\t`)
	rig.Must(o.t, o.Start())
	o.await(topicsTool, "--describe --topic orders", `Leader: [23]\tReplicas: 1,2,3\tIsr: \d,\d,\d\t`)
	o.run(electionTool, "--election-type preferred --all-topic-partitions", `Successfully completed leader election \(PREFERRED\) for partitions orders-0`)
	o.run(electionTool, "--election-type unclean --topic orders --partition 0", "Valid replica already elected for partitions orders-0")
	o.await(topicsTool, "--describe --topic orders", `Leader: 1\t`)
	same(o.t, "the records", lines(sample()), lines(readAll(o.t, o.Addresses(), "orders")))
}
