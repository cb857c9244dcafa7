//go:build peers && linux

package process

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// traced runs work against a node under strace, and returns the calls of these kinds.
func traced(t *testing.T, calls string, work func(*rawclient.Conn)) string {
	rig.Need(t, rig.Strace)
	node, trace := rig.Node(t), filepath.Join(t.TempDir(), "trace")
	node.Command = append([]string{"strace", "--follow-forks", "--decode-fds=path", "--trace=" + calls, "--output=" + trace}, node.Command...)
	rig.Must(t, node.Start())
	work(dial(t, node.Address))
	rig.Must(t, node.Stop())
	text, err := os.ReadFile(trace)
	rig.Must(t, err)
	return string(text)
}

func TestFetchedRecordsLeaveBySendfile(t *testing.T) {
	fetched := 0
	trace := traced(t, "sendfile", func(conn *rawclient.Conn) {
		topic, err := conn.Create(rawclient.NewTopic("orders", 1))
		rig.Must(t, err)
		for offset := range int64(10) {
			produce(t, conn, topic, 0, batchOf(strings.Repeat("x", 200_000)))
			resp, err := rawclient.Call[*kmsg.FetchResponse](conn, topic.Fetch(12, offset))
			rig.Must(t, err)
			fetched += len(resp.Topics[0].Partitions[0].RecordBatches)
		}
	})
	sent := 0
	for _, result := range regexp.MustCompile(`(?m)sendfile.* = (\d+)$`).FindAllStringSubmatch(trace, -1) {
		n, _ := strconv.Atoi(result[1])
		sent += n
	}
	if fetched < 2_000_000 || sent != fetched {
		t.Errorf("sendfile sent %d of %d bytes:\n%s", sent, fetched, trace)
	}
}

func TestSyncsAreGroupedAndOnlyWhenAsked(t *testing.T) {
	const requests = 400
	trace := traced(t, "fsync,fdatasync", func(conn *rawclient.Conn) {
		for _, spec := range []kmsg.CreateTopicsRequestTopic{rawclient.NewTopic("synced", 1, "flush.messages", "1"), rawclient.NewTopic("lazy", 1)} {
			topic, err := conn.Create(spec)
			rig.Must(t, err)
			req := topic.Produce(9, 0, batchOf("a").Bytes())
			rig.Must(t, conn.Send(slices.Repeat([]kmsg.Request{req}, requests)...))
			for range requests {
				_, err := conn.Receive(req)
				rig.Must(t, err)
			}
		}
	})
	syncs := func(partition string) int { return strings.Count(trace, partition+"/00000000000000000000.log>") }
	if synced, lazy := syncs("synced-0"), syncs("lazy-0"); synced < 2 || synced > requests/4 || lazy != 1 {
		t.Errorf("%d produces took %d syncs with flush.messages=1, and %d without, shutdown included", requests, synced, lazy)
	}
}
