package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/node/config"
	"odradek/realio/cluster"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// A verification is odradek verify, which writes until it is interrupted.
type verification struct {
	*rig.Job
	t     *testing.T
	topic string
}

type verdict struct {
	OK           bool
	Unchecked    string
	TopicKept    bool `json:"topic_kept"`
	Replicas     int  `json:"replication_factor"`
	Acknowledged int
	Lost         struct{ Records int }
}

func startVerify(t *testing.T, addresses string, flags ...string) verification {
	t.Helper()
	job := rig.StartJob(t, append([]string{"verify", "--bootstrap-server", addresses, "--duration", "30m", "--rate", "300"}, flags...)...)
	return verification{job, t, job.Await(`(odradek-verify-\w+) `)[1]}
}

// awaitRecords waits until a broker shows so many in each partition. With more than the
// producers can have unanswered, some have been acknowledged.
func (v verification) awaitRecords(addresses string, least int64) {
	v.t.Helper()
	admin := kadm.NewClient(rig.Client(v.t, addresses))
	rig.Must(v.t, rig.Await(func() error {
		ends, err := admin.ListEndOffsets(v.t.Context(), v.topic)
		ends.Each(func(end kadm.ListedOffset) {
			if end.Offset < least {
				err = fmt.Errorf("partition %d ends at %d", end.Partition, end.Offset)
			}
		})
		return errors.Join(err, ends.Error())
	}))
}

const surelyAcknowledged = 2*window + 1

func (v verification) finish(status int) (got verdict) {
	v.t.Helper()
	v.Interrupt()
	rig.Must(v.t, json.Unmarshal([]byte(v.Wait(status)), &got))
	return got
}

func awaitTopics(t *testing.T, addresses string, want ...string) {
	t.Helper()
	client := rig.Client(t, addresses, kgo.MetadataMinAge(10*pace))
	rig.Must(t, rig.Await(func() error {
		topics, err := kadm.NewClient(client).ListTopics(t.Context())
		if err == nil && !slices.Equal(topics.Names(), want) {
			err = fmt.Errorf("the topics are %v, want %v", topics.Names(), want)
		}
		return err
	}))
}

func TestVerifyPassesUnderChaosAndCleansUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dev := rig.StartJob(t, "dev", "--port", "0", "--dir", dir, "--chaos", "--seed", "24", "--calm", "1s")
	addresses := dev.Await(`bootstrap.servers=(\S+)\n`)[1]
	v := startVerify(t, addresses, "--json")
	dev.Await(`(?s)--seed 24 .*fault 1: broker 1 is cut off .* for 3.4s\n.*fault 2: broker 1 is paused for 3.6s\n.*fault 3: broker 1 is killed.* for 3.3s\n.*in sync`)
	if got := v.finish(0); !got.OK || got.Acknowledged == 0 || got.Replicas != 3 || got.TopicKept {
		t.Errorf("got %+v", got)
	}
	awaitTopics(t, addresses)
	dev.Interrupt()
	dev.Wait(0)
}

func TestCtrlCEndsChaosInTheMidstOfEachFault(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ brokers, seed, fault string }{
		{"3", "21", "broker 3 is killed"}, {"3", "13", "broker 3 is paused"}, {"3", "11", "broker 1 is cut off"}, {"1", "6", "(?s)lone broker.*broker 1 is paused"},
	} {
		dev := rig.StartJob(t, "dev", "--port", "0", "--chaos", "--calm", "0s", "--brokers", c.brokers, "--seed", c.seed)
		dir := dev.Await(`data is in (\S+), `)[1]
		dev.Await(c.fault)
		dev.Interrupt()
		dev.Wait(0)
		if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("after %q, %s is left: %v", c.fault, dir, err)
		}
	}
}

func startInProcess(t *testing.T, properties ...string) *cluster.Cluster {
	t.Helper()
	o := cluster.Options{Nodes: 3, Dir: t.TempDir()}
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		o.Overrides = append(o.Overrides, config.Property{Key: key, Value: value})
	}
	c, err := cluster.Start(t.Context(), o)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, c.Close()) })
	return c
}

func TestVerifyReportsWhatAnIsolatedLeaderAcknowledged(t *testing.T) {
	t.Parallel()
	// The session is long enough that the producers write to the leader meanwhile, however busy the machine.
	c := startInProcess(t, "broker.session.timeout.ms=4000", "broker.heartbeat.interval.ms=250", "auto.leader.rebalance.enable=false")
	v := startVerify(t, c.Bootstrap(), "--acks", "1", "--partitions", "1")
	v.awaitRecords(c.Bootstrap(), surelyAcknowledged)
	topics, err := kadm.NewClient(rig.Client(t, c.Bootstrap())).ListTopics(t.Context(), v.topic)
	rig.Must(t, errors.Join(err, topics.Error()))
	rig.Must(t, c.Isolate(int(topics[v.topic].Partitions[0].Leader)))
	rig.Must(t, c.Settle(t.Context()))
	v.Interrupt() // the logs are read while the old leader still answers
	if out := v.Wait(1); !regexp.MustCompile(`(?s)FAILED: [1-9]\d* acknowledged records lost, 0 duplicated, 0 reordered.*partition 0: .*--acks all.*is kept`).MatchString(out) {
		t.Error("it does not tell of the loss")
	}
}

func TestVerifyReportsAllAsLostWithAWipedNode(t *testing.T) {
	t.Parallel()
	node := rig.StartNode(t)
	v := startVerify(t, node.Address, "--json", "--partitions", "1")
	v.awaitRecords(node.Address, surelyAcknowledged)
	rig.Must(t, errors.Join(node.Wipe(), node.Start()))
	if got := v.finish(1); got.OK || got.Acknowledged == 0 || got.Lost.Records != got.Acknowledged {
		t.Errorf("got %+v", got)
	}
	awaitTopics(t, node.Address)
}

func TestVerifyDoesNotPassAClusterThatItCannotReadBack(t *testing.T) {
	t.Parallel()
	node := rig.StartNode(t)
	_, err := dial(t, node.Address).Create(rawclient.NewTopic("orders", 1))
	rig.Must(t, err)
	v := startVerify(t, node.Address, "--json", "--partitions", "1", "--timeout", "3s")
	v.awaitRecords(node.Address, surelyAcknowledged)
	node.Kill()
	if got := v.finish(1); got.OK || !strings.Contains(got.Unchecked, "cannot write a last record") || got.Lost.Records > 0 || !got.TopicKept {
		t.Errorf("got %+v", got)
	}
	rig.Must(t, node.Start())
	awaitTopics(t, node.Address, v.topic, "orders")
}
