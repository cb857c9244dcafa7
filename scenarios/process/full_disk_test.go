//go:build linux && long

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// startOnASmallDisk gives a node 32 MiB of its own, in a mount namespace. It returns the way there from outside.
func startOnASmallDisk(t *testing.T) (_ *rig.Broker, dir string) {
	if _, err := rig.Output(exec.Command("unshare", "-rm", "true")); err != nil && os.Getenv("CI") == "" {
		t.Skip("this user may not mount a file system:", err)
	}
	node := rig.Node(t, "offsets.topic.num.partitions=1")
	rig.Must(t, os.MkdirAll(node.DataDir, 0o755))
	node.Command = append([]string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=32m small "$0" && exec "$@"`, node.DataDir}, node.Command...)
	rig.Must(t, node.Start())
	return node, fmt.Sprintf("/proc/%d/root%s", node.Pid(), node.DataDir)
}

func TestANodeOnAFullDiskServesDeletesAndComesBackWhole(t *testing.T) {
	t.Parallel()
	node, dir := startOnASmallDisk(t)
	topic, _, err := rig.Alone(node).Create("orders", 1, "segment.bytes", "1048576")
	rig.Must(t, err)
	conn, admin, stored := dial(t, node.Address), kadm.NewClient(rig.Client(t, node.Address)), 0
	write := func() error {
		err := kerr.ErrorForCode(produce(t, conn, topic, 0, batchOf(fmt.Sprint(stored, strings.Repeat("x", 200_000)))).ErrorCode)
		if err == nil {
			stored++
		}
		return err
	}
	writeUntilFull := func() {
		for err = nil; err == nil && stored < 1000; {
			err = write()
		}
		if !errors.Is(err, kerr.KafkaStorageError) || !kerr.IsRetriable(err) {
			t.Fatalf("after %d records: %v", stored, err)
		}
	}
	readFrom := func(next int) {
		consumer := rig.Client(t, node.Address, kgo.ConsumeTopics("orders"))
		for next < stored {
			fetches := consumer.PollFetches(t.Context())
			rig.Must(t, fetches.Err())
			for _, r := range fetches.Records() {
				if next++; !strings.HasPrefix(string(r.Value), fmt.Sprint(next-1, "x")) {
					t.Fatalf("offset %d has %.9q", r.Offset, r.Value)
				}
			}
		}
	}
	commitAndDelete := func(before int) {
		var offsets kadm.Offsets
		offsets.AddOffset("orders", 0, int64(before), -1)
		rig.Must(t, admin.CommitAllOffsets(t.Context(), "billing", offsets))
		deleted, err := admin.DeleteRecords(t.Context(), offsets)
		rig.Must(t, errors.Join(err, deleted.Error()))
	}

	writeUntilFull()
	rig.AwaitLog(t, node, "a disk is full")
	readFrom(0)
	commitAndDelete(100)
	rig.Must(t, rig.Await(write))
	rig.AwaitLog(t, node, "a disk has room again")

	if err := os.WriteFile(dir+"/intruder", make([]byte, 32<<20), 0o600); err == nil {
		t.Fatal("another program has not been able to fill the disk")
	}
	writeUntilFull()
	_, err = admin.CreateTopic(t.Context(), 1, 1, nil, "more")
	rig.Must(t, err)
	commitAndDelete(101)
	rig.Must(t, os.Remove(dir+"/intruder"))
	rig.Must(t, rig.Await(write))
	readFrom(101)
	rig.Must(t, node.Stop())
}
