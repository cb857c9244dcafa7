package operations

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func awaitStatus(t *testing.T, addresses string, well bool, pattern string) {
	t.Helper()
	rig.Must(t, rig.Await(func() error {
		said, err := rig.Output(rig.Odradek(t, "status", "--bootstrap-server", addresses))
		if err == nil != well || !regexp.MustCompile(pattern).MatchString(said) {
			return fmt.Errorf("it has said %q, and ended with %w", said, err)
		}
		return nil
	}))
}

func TestStatusNamesABrokerThatIsDownAndOneThatFlaps(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	first := s.Addresses()[0]
	awaitStatus(t, first, true, `is well\.\nbrokers: 3, topics: 2, partitions: 6, controller: node [123]\n$`)
	for round := range 3 {
		s.Pause(3)
		s.Settle()
		if round == 0 {
			awaitStatus(t, first, false, `- broker 3 is down or fenced, and is missing from 6 partitions, such as `)
		}
		time.Sleep(500 * time.Millisecond) // for a pause that the monitor cannot miss
		s.Resume(3)
		s.Settle()
	}
	awaitStatus(t, first, false, `- broker 3 flaps: it has left the ISR \d times in 15 minutes; its process has stood still for [0-9.]+s, [0-9.]+s`)
}

func TestStatusNamesTheOnlyCopyOfADamagedBatch(t *testing.T) {
	t.Parallel()
	node := rig.StartNode(t, "log.scrub.interval.ms=100")
	_, _, err := rig.Alone(node).Create("orders", 1)
	rig.Must(t, errors.Join(err, rig.Client(t, node.Address).ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte("apples")}).FirstErr()))
	segment, err := os.OpenFile(filepath.Join(node.DataDir, "orders-0", "00000000000000000000.log"), os.O_WRONLY, 0)
	rig.Must(t, err)
	_, err = segment.WriteAt([]byte("?"), 68)
	rig.Must(t, errors.Join(err, segment.Close()))
	awaitStatus(t, node.Address, false, "broker 1 has a damaged batch in orders-0")
}
