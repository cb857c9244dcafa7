//go:build peers

package process

import (
	"fmt"
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestVerifyPassesOnApacheKafka(t *testing.T) {
	t.Parallel()
	// Such defaults must not reach its topic: a compacted one would refuse its records.
	kafka := rig.StartKafka(t, "log.cleanup.policy=compact")
	v := startVerify(t, kafka.Address, "--json", "--acks", "all", "--partitions", "3")
	v.awaitRecords(kafka.Address, surelyAcknowledged)
	if got := v.finish(0); !got.OK || got.Acknowledged < 3*surelyAcknowledged || got.TopicKept {
		t.Errorf("got %+v", got)
	}
	awaitTopics(t, kafka.Address)
}

func TestFaultsInOneProcessEndASessionOfZooKeeper(t *testing.T) {
	t.Parallel()
	e := rig.StartEnsemble(t, 1)
	c := startInProcess(t, "zookeeper.connect="+e.Addresses()+chroot, "zookeeper.connection.timeout.ms=60000",
		fmt.Sprint("zookeeper.session.timeout.ms=", zooKeeperSession.Milliseconds()))
	awaitAlive := func(fault error, want ...string) {
		t.Helper()
		rig.Must(t, fault)
		rig.Must(t, rig.Await(func() error {
			tree, err := e.Tree(chroot)
			if alive := fmt.Sprint(tree.Children("/brokers/ids")); err == nil && alive != fmt.Sprint(want) {
				err = fmt.Errorf("the brokers %s are alive, want %v", alive, want)
			}
			return err
		}))
		rig.Must(t, c.Settle(t.Context()))
	}
	awaitAlive(c.Pause(1), "2", "3")
	awaitAlive(c.Resume(1), "1", "2", "3")
	awaitAlive(c.Isolate(2), "1", "3")
	c.Heal()
	awaitAlive(c.Kill(3), "1", "2")
	awaitAlive(c.Restart(t.Context(), 3), "1", "2", "3")
}
