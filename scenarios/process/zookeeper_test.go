//go:build peers

package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"odradek/scenarios/internal/rig"
)

const (
	chroot           = "/clusters/orders"
	zooKeeperSession = 3 * time.Second
)

// checkTree returns an error unless the tree has Kafka's layout, and shows these brokers alone as alive and in sync.
func checkTree(e *rig.Ensemble, alive []int32) error {
	tree, err := e.Tree(chroot)
	errs := []error{err}
	decode := func(path string, into any) { errs = append(errs, json.Unmarshal([]byte(tree[path].Data), into)) }
	expect := func(path string, ok bool) {
		if !ok {
			errs = append(errs, fmt.Errorf("with the brokers %v, %s is %+v", alive, path, tree[path]))
		}
	}
	var (
		controller struct{ BrokerID int32 }
		epoch      int
		cluster    struct{ ID string }
		topic      struct{ Partitions map[int][]int32 }
		settings   struct{ Config map[string]string }
	)
	decode("/controller", &controller)
	decode("/controller_epoch", &epoch)
	decode("/cluster/id", &cluster)
	decode("/brokers/topics/orders", &topic)
	decode("/config/topics/orders", &settings)
	expect("/brokers/ids", fmt.Sprint(tree.Children("/brokers/ids")) == fmt.Sprint(alive))
	owner := tree["/controller"].Owner
	expect("/controller", owner != 0 && owner == tree[fmt.Sprint("/brokers/ids/", controller.BrokerID)].Owner)
	expect("/controller_epoch", epoch > 0)
	expect("/cluster/id", len(cluster.ID) == 22)
	expect("/config/topics/orders", settings.Config["min.insync.replicas"] == "2")
	for p := range partitions {
		var state struct {
			Leader int32
			ISR    []int32
		}
		path := fmt.Sprintf("/brokers/topics/orders/partitions/%d/state", p)
		decode(path, &state)
		slices.Sort(state.ISR)
		expect(path, slices.Equal(state.ISR, alive) && slices.Contains(alive, state.Leader))
		expect("/brokers/topics/orders", len(topic.Partitions[p]) == 3)
	}
	return errors.Join(errs...)
}

func TestThreeBrokersOnAnEnsembleLoseNothingThroughEveryFault(t *testing.T) {
	e := rig.StartEnsemble(t, 3)
	c := startTrial(t, rig.Layout{Brokers: 3, Ensemble: e, Chroot: chroot, Properties: []string{
		fmt.Sprint("zookeeper.session.timeout.ms=", zooKeeperSession.Milliseconds()), "zookeeper.connection.timeout.ms=60000",
	}})
	awaitTree := func(absent int32) {
		t.Helper()
		alive := slices.DeleteFunc([]int32{1, 2, 3}, func(id int32) bool { return id == absent })
		rig.Must(t, rig.Await(func() error { return checkTree(e, alive) }))
	}
	next := func(step string) {
		t.Helper()
		c.heal()
		awaitTree(0)
		t.Log(step)
	}
	epoch := func() (n int) {
		rig.Must(t, e.ReadJSON(chroot+"/controller_epoch", &n))
		return n
	}
	elects := func(strike func()) {
		before := epoch()
		strike()
		if c.controller(); epoch() <= before {
			t.Errorf("the controller epoch is still %d", before)
		}
	}

	next("kill -9 of the controller")
	victim := c.controller()
	elects(func() { c.kill(victim) })
	awaitTree(victim.ID)

	next("SIGSTOP of a leader past its session")
	victim = c.leader()
	victim.Pause()
	awaitTree(victim.ID)
	c.awaitAcknowledged(3 * window)
	victim.Resume()

	next("an operator deletes /controller")
	elects(func() { rig.Must(t, e.Delete(chroot+"/controller")) })

	next("kill -9 and an instant restart")
	c.leader().Kill()

	next("kill -9 of ZooKeeper's leader")
	first, err := e.AwaitLeader()
	rig.Must(t, err)
	first.Kill()
	second, err := e.AwaitLeader()
	rig.Must(t, err)

	next("kill -9 of a second server")
	second.Kill()
	time.Sleep(zooKeeperSession + zooKeeperSession/2)
	c.awaitProgress()
	rig.Must(t, e.Start())

	next("a change of metadata")
	_, _, err = c.Create("refunds", 1)
	rig.Must(t, err)
	c.conclude()
}
