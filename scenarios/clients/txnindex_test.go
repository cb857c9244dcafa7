//go:build peers

package clients

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func TestKafkasToolReadsOurMarkersAndAborts(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	node := rig.StartNode(t)
	createTopic(t, node.Address, "marked", 1)
	producer := rig.Client(t, node.Address, kgo.TransactionalID("marker"), kgo.DefaultProduceTopic("marked"))
	produce := func(value string) {
		rig.Must(t, producer.BeginTransaction())
		rig.Must(t, producer.ProduceSync(bounded(t), kgo.StringRecord(value)).FirstErr())
	}
	for _, how := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		produce(map[kgo.TransactionEndTry]string{kgo.TryAbort: "aborted", kgo.TryCommit: "committed"}[how])
		rig.Must(t, producer.EndTransaction(bounded(t), how))
	}
	produce("open") // which waits for the marker before it

	consume := func(level string) string {
		return rig.Run(t, rig.Odradek(t, "consume", "--bootstrap-server", node.Address, "--topic", "marked", "--from-beginning", "--timeout-ms", "2000", "--isolation-level", level))
	}
	if all, stable := consume("read_uncommitted"), consume("read_committed"); !strings.HasPrefix(all, "aborted\ncommitted\naborted\nopen\n") ||
		!strings.HasPrefix(stable, "committed\n") || strings.Contains(stable, "aborted") || strings.Contains(stable, "open") {
		t.Errorf("consume prints %q, and with read_committed %q", all, stable)
	}

	rig.Must(t, node.Stop())
	stem := filepath.Join(node.DataDir, "marked-0", strings.Repeat("0", 20))
	args := []string{"--print-data-log", "--files", stem + ".log," + stem + ".txnindex"}
	kafkas := rig.Java(tools+"DumpLogSegments", args...)
	kafkas.Stderr = new(strings.Builder) // it finds a gap before every first record
	dump := rig.Run(t, kafkas)
	if strings.Count(dump, "endTxnMarker: ABORT") != 2 || !strings.Contains(dump, "firstOffset: 4 lastOffset: 5 lastStableOffset: 6") {
		t.Errorf("DumpLogSegments prints:\n%s", dump)
	}
	ours := rig.Run(t, rig.Odradek(t, append([]string{"dump-log"}, args...)...))
	same(t, "dump-log", dump, ours)
}
