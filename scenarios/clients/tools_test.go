//go:build peers

package clients

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

const tools = "org.apache.kafka.tools."

// sortConfigs undoes the order of a Java hash map in a topic's description.
func sortConfigs(description string) string {
	return regexp.MustCompile(`\S+=.*`).ReplaceAllStringFunc(description, func(list string) string {
		return strings.Join(slices.Sorted(strings.SplitSeq(list, ",")), ",")
	})
}

func TestKafkasTopicToolAgreesWithOurs(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	bootstrap := []string{"--bootstrap-server", rig.StartNode(t).Address}
	theirs := func(args string) string {
		return rig.Run(t, rig.Java(tools+"TopicCommand", slices.Concat(bootstrap, strings.Fields(args))...))
	}
	ours := func(args string) string {
		return rig.Run(t, rig.Odradek(t, slices.Concat([]string{"topics"}, bootstrap, strings.Fields(args))...))
	}

	same(t, "create", "Created topic orders.\n", theirs("--create --topic orders --partitions 2 --config retention.ms=5000 --config flush.messages=1"))
	ours("--create --topic refunds --replica-assignment 1,1")
	theirs("--alter --topic orders --partitions 3")
	description := sortConfigs(theirs("--describe"))
	same(t, "describe", description, ours("--describe"))
	if want := "PartitionCount: 3\tReplicationFactor: 1\tConfigs: flush.messages=1,retention.ms=5000\n"; !strings.Contains(description, want) {
		t.Errorf("the description lacks %q:\n%s", want, description)
	}
	theirs("--delete --topic orders")
	same(t, "list", "refunds\n", ours("--list"))
}

func TestKafkasConsoleToolsAgreeWithOurs(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	node := rig.StartNode(t, "num.partitions=7")
	const input = "a:1,b:NULL\tkey\tvalue\tand tab\r\nNULL\t\t\nc:\tcafé\tNULL\nNULL\tthe last\tline"
	reader := "--reader-property parse.headers=true --reader-property parse.key=true --reader-property null.marker=NULL"
	formatter := "--from-beginning --max-messages 4"
	for _, part := range []string{"partition", "offset", "headers", "key"} {
		formatter += " --formatter-property print." + part + "=true"
	}
	run := func(tool []string, topic, args string) string {
		command := exec.Command(tool[0], slices.Concat(tool[1:], []string{"--bootstrap-server", node.Address, "--topic", topic}, strings.Fields(args))...)
		command.Stdin, command.Env = strings.NewReader(input), append(os.Environ(), "LC_ALL=C.UTF-8")
		return strings.Join(slices.Sorted(strings.Lines(rig.Run(t, command))), "")
	}
	produce, consume := rig.Odradek(t, "produce").Args, rig.Odradek(t, "consume").Args

	// Equal lines have equal partitions, so the key's hash is Java's.
	run(rig.Java(tools+"ConsoleProducer").Args, "theirs", reader)
	run(produce, "ours", reader)
	same(t, "the producers' records", run(consume, "theirs", formatter), run(consume, "ours", formatter))

	// Without a group Kafka's consumer reads only one partition.
	run(produce, "one", reader+" --partition 5")
	formatter += " --partition 5 --formatter-property print.timestamp=true"
	same(t, "the consumers' output", run(rig.Java(tools+"consumer.ConsoleConsumer").Args, "one", formatter), run(consume, "one", formatter))
}
