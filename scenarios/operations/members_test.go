package operations

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// An operator runs commands at one broker.
type operator struct {
	*testing.T
	address string
}

func (o operator) try(line string) (string, error) {
	return rig.Output(rig.Odradek(o.T, append(strings.Fields(line), "--bootstrap-server", o.address)...))
}

func (o operator) run(line, pattern string) {
	o.Helper()
	if said, err := o.try(line); err != nil || !regexp.MustCompile(pattern).MatchString(said) {
		o.Fatalf("%s has said %q, %v; want %s", line, said, err, pattern)
	}
}

func (o operator) refused(line, why string) {
	o.Helper()
	if _, err := o.try(line); !strings.Contains(fmt.Sprint(err), why) {
		o.Errorf("%s has ended with %v, and not with %q", line, err, why)
	}
}

func listOf(nodes ...*rig.Broker) string {
	var voters []string
	for _, n := range nodes {
		voters = append(voters, fmt.Sprintf("%d@%s", n.ID, n.ControllerAddress))
	}
	return "controller.quorum.voters=" + strings.Join(voters, ",")
}

// recruit starts a node with both roles, whose list has some voters and itself.
func recruit(t *testing.T, id int32, voters ...*rig.Broker) *rig.Broker {
	n := rig.Node(t)
	n.ID = id
	rig.Must(t, os.WriteFile(n.Properties, []byte(strings.Join([]string{
		fmt.Sprint("node.id=", id), fmt.Sprint("broker.rack=rack-", id), "log.dirs=" + n.DataDir, "controller.listener.names=CONTROLLER",
		"listeners=PLAINTEXT://" + n.Address + ",CONTROLLER://" + n.ControllerAddress, listOf(append(slices.Clip(voters), n)...),
	}, "\n")), 0o600))
	rig.Must(t, n.Launch())
	return n
}

func TestADeadNodeIsReplacedAsAVoterAndAsABroker(t *testing.T) {
	t.Parallel()
	c := rig.StartCluster(t, rig.Layout{Brokers: 3})
	kept, dead, o := c.Brokers[:2], c.Brokers[2], operator{t, c.Brokers[0].Address}
	o.run("topics --create --topic orders --partitions 3 --replication-factor 3", "Created")
	rig.Must(t, rig.Client(t, o.address).ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte("kept")}).FirstErr())
	o.run("features describe", `odradek.version +2 +2`)
	o.run("features upgrade", "at level 2 already")
	o.refused("cluster unregister --id 3", "Broker 3 is running")

	dead.Kill()
	awaitStatus(t, o.address, false, "(?s)broker 3 is down.*voter 3 is down")
	o.run("quorum describe", `\n3 +Down`)
	o.refused("quorum remove-controller --controller-id 2", "no majority")
	o.run("quorum remove-controller --controller-id 3", "The voters are 1,2")
	fourth := recruit(t, 4, kept...)
	o.run("quorum add-controller --controller-id 4 --address "+fourth.ControllerAddress, "The voters are 1,2,4")
	rig.Must(t, fourth.AwaitServing())
	o.run("reassign --drain 3 --execute", "")
	o.run("cluster list-endpoints --include-fenced-brokers", `\n3 .* fenced`)
	o.run("cluster unregister --id 3", "no longer registered")
	o.run("cluster list-endpoints --include-fenced-brokers", `\n2 .*\n4 `)
	awaitStatus(t, o.address, true, "brokers: 3")

	// Node 2 still lists the first three, and with the new one is a majority.
	c.Kill()
	fourth.Kill()
	rig.Must(t, errors.Join(kept[1].Launch(), fourth.Start(), kept[1].AwaitServing()))
	o = operator{t, fourth.Address}
	o.run("quorum describe --status", `\n[24] +Leader`)
	_, err := kadm.NewClient(rig.Client(t, o.address)).CreateTopic(t.Context(), 1, 2, nil, "more")
	rig.Must(t, errors.Join(err, kept[0].Start()))
	o.run("consume --topic orders --from-beginning --max-messages 1", "kept")
}

func TestALoneNodeGrowsToThreeAndLeaves(t *testing.T) {
	t.Parallel()
	first := recruit(t, 1)
	rig.Must(t, first.AwaitServing())
	nodes, o := []*rig.Broker{first}, operator{t, first.Address}
	for id := int32(2); id <= 3; id++ {
		n := recruit(t, id, nodes...)
		o.run(fmt.Sprintf("quorum add-controller --controller-id %d --address %s", id, n.ControllerAddress), "The voters are")
		rig.Must(t, n.AwaitServing())
		nodes = append(nodes, n)
	}
	nowhere, err := rig.FreeAddress()
	rig.Must(t, err)
	o.refused("quorum add-controller --controller-id 9 --command-property request.timeout.ms=1000 --address "+nowhere, "gets its vote when it answers")
	awaitStatus(t, o.address, false, "node 9 is to be a voter")
	o.run("quorum remove-controller --controller-id 9", "The voters are 1,2,3")
	o.run("quorum remove-controller --controller-id 1", "The voters are 2,3")
	o.run("topics --create --topic orders --replication-factor 3", "Created")
	rig.Must(t, first.Stop())
	operator{t, nodes[1].Address}.run("topics --delete --topic orders", "")
}
