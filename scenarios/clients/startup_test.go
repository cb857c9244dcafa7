package clients

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"odradek/scenarios/internal/rig"
)

// serves checks that a topic can be created, written and read at an address.
func serves(t *testing.T, address, topic string) {
	t.Helper()
	createTopic(t, address, topic, 1)
	produceWithFranz(t, trip{address, topic, "none", "all", sample()})
	same(t, topic, lines(sample()), lines(readAll(t, address, topic)))
}

// refuses checks that a node exits with 1 and one line, which has every part of want.
func refuses(t *testing.T, node *rig.Broker, want ...string) {
	t.Helper()
	before := node.Log()
	var exit *exec.ExitError
	if err := node.Start(); !errors.As(err, &exit) || exit.ExitCode() != 1 {
		t.Fatalf("got %v, want exit status 1", err)
	}
	said := strings.TrimPrefix(node.Log(), before)
	for _, part := range want {
		if strings.Count(said, "\n") != 1 || !strings.Contains(said, part) {
			t.Errorf("got %q, want one line with %q", said, part)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	rig.Must(t, os.WriteFile(path, []byte(content), 0o644))
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	return address
}

func TestAFileWrittenForKafkaStartsTheNode(t *testing.T) {
	t.Parallel()
	template, err := os.ReadFile("testdata/kraft.properties")
	rig.Must(t, err)
	node := rig.Node(t)
	file := strings.NewReplacer("CLIENT_ADDRESS", node.Address, "CONTROLLER_ADDRESS", freeAddress(t), "\n", " \r\n", "\\\n", "\\\r\n").Replace(string(template))
	write(t, node.Properties, "\uFEFF"+file)
	node.Command = append(node.Command, "--override", "log.dirs="+node.DataDir)
	rig.Must(t, node.Start())
	serves(t, node.Address, "orders")
	for _, want := range []string{"not in effect in this release: ", "share.coordinator.state.topic.replication.factor", "JVM: num.recovery.threads.per.data.dir", "node_id=7"} {
		if !strings.Contains(node.Log(), want) {
			t.Errorf("the log lacks %q", want)
		}
	}
	if strings.Contains(node.Log(), "level=WARN") {
		t.Error("the log has a warning")
	}
}

func TestWithNoFileDataGoesToTheWorkingDirectoryAndOutlivesSIGTERM(t *testing.T) {
	t.Parallel()
	node := rig.Node(t)
	node.Command = rig.Odradek(t, "server", "--override", "listeners=PLAINTEXT://"+node.Address).Args
	rig.Must(t, node.Start())
	serves(t, node.Address, "orders")
	rig.Must(t, node.Stop())
	checkStoredCodec(t, node, "orders", "none")
	rig.Must(t, node.Start())
	same(t, "after the restart", lines(sample()), lines(readAll(t, node.Address, "orders")))
}

func TestAPortInUseIsRefused(t *testing.T) {
	t.Parallel()
	first := rig.StartNode(t)
	refuses(t, rig.Node(t, "listeners=PLAINTEXT://"+first.Address), first.Address, "in use")
}

func TestAnAddressThatNoClientCanReachIsRefused(t *testing.T) {
	t.Parallel()
	refuses(t, rig.Node(t, "advertised.listeners=PLAINTEXT://0.0.0.0:9092"), "server.properties:4", "0.0.0.0")
}

func TestALockedDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	first := rig.StartNode(t)
	refuses(t, rig.Node(t, "log.dirs="+first.DataDir), first.DataDir, "locked")
	serves(t, first.Address, "orders")
}

func TestAForeignDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	one, other := rig.StartNode(t), rig.StartNode(t)
	rig.Must(t, one.Stop())
	rig.Must(t, other.Stop())
	refuses(t, rig.Node(t, "log.dirs="+one.DataDir, "node.id=2"), one.DataDir, "belongs to node 1")
	refuses(t, rig.Node(t, "log.dirs="+one.DataDir+","+other.DataDir), other.DataDir, "belongs to cluster")
}

func TestStrayEntriesAreLeftAlone(t *testing.T) {
	t.Parallel()
	node := rig.Node(t)
	strays := []string{"lost+found/#1234", "notes.txt", ".snapshot/hourly/x"}
	for _, name := range strays {
		write(t, filepath.Join(node.DataDir, name), "mine")
	}
	for _, topic := range []string{"first", "second"} {
		rig.Must(t, node.Start())
		serves(t, node.Address, topic)
		rig.Must(t, node.Stop())
	}
	for _, name := range strays {
		if content, err := os.ReadFile(filepath.Join(node.DataDir, name)); string(content) != "mine" {
			t.Errorf("%s holds %q, %v", name, content, err)
		}
	}
}

func TestAnIPv6ListenerOnAFreePortIsAdvertised(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skipf("no IPv6 loopback: %v", err)
	}
	rig.Must(t, probe.Close())
	node := rig.StartNode(t, "listeners=PLAINTEXT://[::1]:0")
	serves(t, regexp.MustCompile(`\[::1\]:\d+`).FindString(node.Log()), "orders")
}

func TestEachListenerAdvertisesItsOwnAddress(t *testing.T) {
	t.Parallel()
	inside, outside := freeAddress(t), freeAddress(t)
	outsideByName := strings.Replace(outside, "127.0.0.1", "localhost", 1)
	rig.StartNode(t, "listeners=IN://"+inside+",OUT://"+outside, "advertised.listeners=IN://"+inside+",OUT://"+outsideByName,
		"listener.security.protocol.map=IN:PLAINTEXT,OUT:PLAINTEXT")
	for bound, want := range map[string]string{inside: inside, outside: outsideByName} {
		brokers, err := kadm.NewClient(rig.Client(t, bound)).ListBrokers(bounded(t))
		if err != nil || len(brokers) != 1 || fmt.Sprint(brokers[0].Host, ":", brokers[0].Port) != want {
			t.Errorf("%s advertises %v, %v; want %s", bound, brokers, err, want)
		}
	}
}

func TestPartitionsAreSpreadOverTheDirectoriesAndFoundAgain(t *testing.T) {
	t.Parallel()
	a, b := t.TempDir(), t.TempDir()
	node := rig.StartNode(t, "log.dirs="+a+","+b)
	topics := []string{"t1", "t2", "t3", "t4"}
	for _, topic := range topics {
		serves(t, node.Address, topic)
	}
	rig.Must(t, node.Stop())
	node.Command = append(node.Command, "--override", "log.dirs="+b+","+a, "--override", "metadata.log.dir="+a)
	rig.Must(t, node.Start())
	for _, topic := range topics {
		same(t, topic, lines(sample()), lines(readAll(t, node.Address, topic)))
	}
	for _, dir := range []string{a, b} {
		if partitions, _ := filepath.Glob(filepath.Join(dir, "t?-0")); len(partitions) != 2 {
			t.Errorf("%s holds %v, want two partitions", dir, partitions)
		}
	}
}
