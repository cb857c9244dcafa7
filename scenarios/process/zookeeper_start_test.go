//go:build peers

package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/scenarios/internal/rig"
)

// A tenant is one case, with a chroot of its own on a server that all share.
type tenant struct {
	*testing.T
	e      *rig.Ensemble
	chroot string
}

func TestOnOneZooKeeperServer(t *testing.T) {
	e := rig.StartEnsemble(t, 1)
	for i, c := range []struct {
		name string
		run  func(tenant)
	}{
		{"a file written for Kafka 3 starts a node", tenant.kafka3File},
		{"an expired session comes back as a new life of the same process", tenant.expiry},
		{"a tree of Apache Kafka is refused untouched", tenant.foreignTree},
		{"data of the other mode or of another tree is refused untouched", tenant.foreignData},
		{"a second broker with one id stops", tenant.twin},
		{"a damaged znode stops elections and nothing else", tenant.damage},
		{"a controller's epoch rises although an operator has lowered it", tenant.loweredEpoch},
		{"a topic larger than a multi is made and deleted", tenant.largeTopic},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(tenant{t, e, fmt.Sprint("/case-", i)}) })
	}
}

func (t tenant) cluster(brokers int, properties ...string) *rig.Cluster {
	return rig.StartCluster(t, rig.Layout{Brokers: brokers, Ensemble: t.e, Chroot: t.chroot, Properties: properties})
}

func (t tenant) connect() string { return "zookeeper.connect=" + t.e.Addresses() + t.chroot }

func (t tenant) tree() rig.Tree {
	tree, err := t.e.Tree(t.chroot)
	rig.Must(t, err)
	return tree
}

// refused starts a node on a directory with these settings, and expects it to stop with a message.
func refused(t testing.TB, dir, want string, properties ...string) {
	t.Helper()
	args := []string{"server"}
	for _, p := range append(properties, "broker.id=1", "listeners=PLAINTEXT://127.0.0.1:0", "log.dirs="+dir) {
		args = append(args, "--override", p)
	}
	if _, err := rig.Output(rig.Odradek(t, args...)); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestAnEnsembleThatCannotBeReachedIsNamed(t *testing.T) {
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	refused(t, t.TempDir(), address+" within zookeeper.connection.timeout.ms (1.5s): "+address+": connection refused",
		"zookeeper.connect="+address, "zookeeper.connection.timeout.ms=1500")
}

func (t tenant) kafka3File() {
	c := t.cluster(1, "zookeeper.connection.timeout.ms=18000", "zookeeper.session.timeout.ms=18000", "zookeeper.max.in.flight.requests=10",
		"num.network.threads=3", "num.io.threads=8", "socket.send.buffer.bytes=102400", "num.partitions=1", "num.recovery.threads.per.data.dir=1",
		"offsets.topic.replication.factor=1", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1",
		"log.retention.hours=168", "log.retention.check.interval.ms=300000", "group.initial.rebalance.delay.ms=0", "inter.broker.protocol.version=3.9")
	if log := c.Brokers[0].Log(); strings.Contains(log, "level=WARN") {
		t.Errorf("it warns:\n%s", log)
	}
	if shown := rig.Run(t, t.e.CLI("get", t.chroot+"/brokers/ids/1")); !strings.Contains(shown, `"endpoints":["PLAINTEXT://`+c.Addresses()+`"]`) {
		t.Errorf("zkCli shows:\n%s", shown)
	}
	rig.Must(t, c.Stop())
	if tree := t.tree(); len(tree.Children("/brokers/ids")) > 0 || tree["/controller"].Owner != 0 {
		t.Errorf("a clean stop has left its session: %v", tree)
	}
}

func (t tenant) expiry() {
	c := t.cluster(2, "zookeeper.session.timeout.ms=2000", "zookeeper.connection.timeout.ms=60000")
	topic, _, err := c.Create("orders", 2)
	rig.Must(t, err)
	life := func() (l struct {
		Epoch       int64
		Incarnation string
	}) {
		rig.Must(t, t.e.ReadJSON(t.chroot+"/odradek/brokers/1", &l))
		return l
	}
	before := life()
	for _, signal := range []func(){c.Brokers[0].Pause, c.Brokers[0].Resume} {
		signal()
		_, err = c.AwaitInSync(topic)
		rig.Must(t, err)
	}
	if after := life(); after.Epoch <= before.Epoch || after.Incarnation != before.Incarnation {
		t.Errorf("it went from %+v to %+v", before, after)
	}
}

func (t tenant) foreignTree() {
	rig.Must(t, t.e.Create(t.chroot+"/cluster/id", `{"version":"1","id":"AAAAAAAAQACAAAAAAAAAAA"}`))
	rig.Must(t, t.e.Create(t.chroot+"/brokers/topics", ""))
	before := t.tree()
	refused(t, t.TempDir(), "belongs to Apache Kafka", t.connect())
	if diff := cmp.Diff(before, t.tree()); diff != "" {
		t.Error(diff)
	}
}

func contents(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	rig.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // nothing for a directory
		files[path] = string(data)
		return err
	}))
	return files
}

func (t tenant) foreignData() {
	onRaft, onZooKeeper := rig.StartNode(t), t.cluster(1).Brokers[0]
	rig.Must(t, onRaft.Stop())
	rig.Must(t, onZooKeeper.Stop())
	state := func() []any { return []any{contents(t, onRaft.DataDir), contents(t, onZooKeeper.DataDir), t.tree()} }
	before := state()
	refused(t, onRaft.DataDir, "keeps its metadata in Raft", t.connect())
	refused(t, onZooKeeper.DataDir, "keeps its metadata in ZooKeeper")
	refused(t, onZooKeeper.DataDir, "the tree is empty, but this node's data belongs to cluster", t.connect()+"/typo")
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Error(diff)
	}
}

func (t tenant) twin() {
	c := t.cluster(1, "broker.heartbeat.interval.ms=100")
	refused(t, t.TempDir(), "broker 1 is already running, at "+c.Addresses(), t.connect())
	_, _, err := c.Create("orders", 1)
	rig.Must(t, err)
}

func (t tenant) damage() {
	c := t.cluster(1)
	topic, _, err := c.Create("orders", 1)
	rig.Must(t, err)
	settings := t.chroot + "/config/topics/orders"
	rig.Must(t, t.e.Delete(settings))
	rig.Must(t, t.e.Delete(t.chroot+"/controller"))
	rig.AwaitLog(t, c.Brokers[0], "/config/topics/orders is missing")
	_, err = c.AwaitInSync(topic)
	rig.Must(t, err)
	rig.Must(t, t.e.Create(settings, `{"version":1,"config":{}}`))
	_, _, err = c.Create("refunds", 1)
	rig.Must(t, err)
}

func (t tenant) loweredEpoch() {
	c, znode := t.cluster(1), t.chroot+"/controller_epoch"
	var before, after int
	rig.Must(t, t.e.ReadJSON(znode, &before))
	rig.Must(t, t.e.Delete(znode))
	rig.Must(t, t.e.Create(znode, "0"))
	rig.Must(t, t.e.Delete(t.chroot+"/controller"))
	// The broker repeats the request if the change of controller takes its answer.
	if _, _, err := c.Create("orders", 1); !errors.Is(err, kerr.TopicAlreadyExists) {
		rig.Must(t, err)
	}
	if rig.Must(t, t.e.ReadJSON(znode, &after)); after <= before {
		t.Errorf("it went from %d to %d", before, after)
	}
}

func (t tenant) largeTopic() {
	partitions, properties := 100, []string{"zookeeper.multi.max.bytes=2000"}
	if rig.Long {
		partitions, properties = 10_000, nil
	}
	c := t.cluster(1, properties...)
	admin := kadm.NewClient(rig.Client(t, c.Addresses()))
	_, err := admin.CreateTopic(t.Context(), int32(partitions), 1, nil, "large")
	rig.Must(t, err)
	var last struct{ Leader int32 }
	if rig.Must(t, t.e.ReadJSON(fmt.Sprintf("%s/brokers/topics/large/partitions/%d/state", t.chroot, partitions-1), &last)); last.Leader != 1 {
		t.Errorf("the last partition is %+v", last)
	}
	_, err = admin.DeleteTopic(t.Context(), "large")
	rig.Must(t, err)
	if tree := t.tree(); len(tree.Children("/brokers/topics"))+len(tree.Children("/config/topics")) > 0 || len(tree.Children("/odradek/deleted")) != 1 {
		t.Errorf("the deletion has left %d znodes", len(tree))
	}
}
