//go:build peers

package clients

import (
	"fmt"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"odradek/scenarios/internal/rig"
)

// A play is four transactions, each of which writes one value to the three partitions of a topic:
//
//	committed  with the offset 1 of input-0
//	aborted    with the offset 2
//	zombie     with the offset 3; a second instance starts before it can commit
//	last       by that instance
//
// The topic, the group and the transactional id have one name. It returns lines:
// "fenced" if the zombie was told so, and what the client reads of partition 0 with read_committed.
type play func(t *testing.T, addresses, name string) string

const playPartitions = 3

func TestTransactionalProducersCommitAbortAndAreFenced(t *testing.T) {
	t.Parallel()
	c := startGroupCluster(t, false, "transaction.state.log.num.partitions=3")
	_, _, err := c.Create("input", 1)
	rig.Must(t, err)
	produceWithFranz(t, trip{c.Addresses(), "input", "none", "all", sample()[:3]})
	for _, test := range []struct {
		name string
		peer rig.Peer
		play play
		long bool
	}{
		{name: "Java", peer: rig.ApacheKafka, long: true, play: func(t *testing.T, addresses, name string) string {
			return rig.Run(t, rig.Java("testdata/Transact.java", addresses, name))
		}},
		{name: "librdkafka", peer: rig.PythonClients, play: func(t *testing.T, addresses, name string) string {
			return rig.Run(t, rig.Python(rig.PythonClients, "testdata/transact.py", addresses, name))
		}},
		{name: "franz-go", play: franzPlay()},
		{name: "franz-go-as-for-3.7", play: franzPlay(kgo.MaxVersions(kversion.V3_7_0()))},
		{name: "sarama", play: saramaPlay(sarama.MaxVersion)},
		{name: "sarama-as-for-0.11", play: saramaPlay(sarama.V0_11_0_0)},
	} {
		if test.long && !rig.Long {
			continue
		}
		t.Run(test.name, func(t *testing.T) {
			rig.Need(t, test.peer)
			_, _, err := c.Create(test.name, playPartitions)
			rig.Must(t, err)
			same(t, "what the client saw", "fenced\ncommitted\nlast\n", test.play(t, c.Addresses(), test.name))
			for want, level := range map[string]kgo.IsolationLevel{"committed\nlast\n": kgo.ReadCommitted(), "committed\naborted\nzombie\nlast\n": kgo.ReadUncommitted()} {
				read := follow(t, c.Addresses(), level, test.name).toEnd().values(test.name)
				same(t, "what franz-go read", strings.Repeat(want, playPartitions), strings.Join(read, "\n")+"\n")
			}
			offsets, err := kadm.NewClient(rig.Client(t, c.Addresses())).FetchOffsets(kadm.RequireStable(bounded(t)), test.name)
			rig.Must(t, err)
			same(t, "the group's offset", "1", fmt.Sprint(offsets["input"][0].At))
		})
	}
}
