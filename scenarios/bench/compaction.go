package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	// dedupeBytes is so small that the keys of either log are many times as much.
	dedupeBytes = 8 << 20
	// tableRecordBytes is about what a record takes in the log.
	tableRecordBytes = 128
	// How far ten times the data may miss ten times the time, and the same memory.
	maxTimeRatio, maxMemoryRatio = 13, 1.3
)

// A pass is the figures of compacting one log.
type pass struct {
	records int
	took    time.Duration
	peakKiB int
	// The 99th percentile of a produce to the same partition: on an idle machine,
	// while another process takes a core, and while the cleaner does.
	idle, crowded, under time.Duration
}

// compareCompactions cleans a log of so many MiB and one of ten times that, and prints both.
func compareCompactions(mib int) error {
	fmt.Println("| Log, MiB | Keys | Pass, s | Peak memory, MiB | Produce p99 before, µs | beside a busy process | during the pass |\n|--:|--:|--:|--:|--:|--:|--:|")
	var passes []pass
	for _, size := range []int{mib, 10 * mib} {
		p := pass{records: size << 20 / tableRecordBytes}
		if err := p.measure(); err != nil {
			return err
		}
		fmt.Printf("| %d | %d | %.2f | %.1f | %.0f | %.0f | %.0f |\n", size, p.records/2, p.took.Seconds(), float64(p.peakKiB)/1024,
			microseconds(p.idle), microseconds(p.crowded), microseconds(p.under))
		passes = append(passes, p)
	}
	slower, larger := passes[1].took.Seconds()/passes[0].took.Seconds(), float64(passes[1].peakKiB)/float64(passes[0].peakKiB)
	fmt.Printf("\nTen times the data takes %.1f times as long, in %.2f times the memory.\n", slower, larger)
	if slower > maxTimeRatio || larger > maxMemoryRatio {
		return fmt.Errorf("the limits are %v and %v", maxTimeRatio, maxMemoryRatio)
	}
	return nil
}

func (p *pass) measure() error {
	dir, err := os.MkdirTemp("", "odradek-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the figures matter more
	node, err := rig.NewNode(dir, "log.cleaner.backoff.ms=50", fmt.Sprint("log.cleaner.dedupe.buffer.size=", dedupeBytes))
	if err != nil {
		return err
	}
	defer node.Kill()
	if err := node.Start(); err != nil {
		return err
	}
	table, _, err := rig.Alone(node).Create("table", 1, "segment.bytes", strconv.Itoa(16<<20))
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(node.Address), kgo.DefaultProduceTopic(table.Name), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(64<<10), kgo.ProducerLinger(0))
	if err != nil {
		return err
	}
	defer client.Close()
	// A new process, so that its peak is the cleaner's.
	if err := errors.Join(p.fill(client), node.Stop(), node.Start()); err != nil {
		return err
	}
	syscall.Sync()
	if err := p.measureBaselines(client); err != nil {
		return err
	}
	if err := p.compact(node, client, table.Name); err != nil {
		return err
	}
	if p.peakKiB, err = rig.MemoryKiB(node.Pid(), "VmHWM"); err != nil {
		return err
	}
	return p.verify(node, table)
}

func (p *pass) measureBaselines(client *kgo.Client) (err error) {
	probes := 0
	enough := func() bool { probes++; return probes%2000 == 0 }
	if p.idle, err = produceLatency(client, enough); err != nil {
		return err
	}
	busy := exec.Command("sh", "-c", "while kill -0 $PPID; do :; done")
	if err := busy.Start(); err != nil {
		return err
	}
	p.crowded, err = produceLatency(client, enough)
	err = errors.Join(err, busy.Process.Kill())
	_ = busy.Wait() // which says that it was killed
	return err
}

// fill writes each key twice, the second time half a log later.
func (p *pass) fill(client *kgo.Client) error {
	ctx, sent := context.Background(), kgo.AbortingFirstErrPromise(client)
	value, past := make([]byte, tableRecordBytes-28), time.Now().Add(-6*24*time.Hour)
	for i := range p.records {
		client.Produce(ctx, &kgo.Record{Key: fmt.Appendf(nil, "customer-%09d", i%(p.records/2)), Value: value, Timestamp: past}, sent.Promise())
	}
	if err := sent.Err(); err != nil {
		return err
	}
	return alter(client, "table", "segment.ms", "3600000") // so the first probe ends the last segment
}

func alter(client *kgo.Client, topic, name, value string) error {
	results, err := kadm.NewClient(client).AlterTopicConfigs(context.Background(), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	if err != nil {
		return err
	}
	return results[0].Err
}

func (p *pass) compact(node *rig.Broker, client *kgo.Client, topic string) (err error) {
	if err := alter(client, topic, "cleanup.policy", "compact"); err != nil {
		return err
	}
	ended := regexp.MustCompile(`compacted a partition.* took=(\S+)|cannot compact.*`)
	var line []string
	probes := 0
	if p.under, err = produceLatency(client, func() bool {
		if probes++; probes%50 == 0 {
			line = ended.FindStringSubmatch(node.Log())
		}
		return line != nil
	}); err != nil {
		return err
	}
	if p.took, err = time.ParseDuration(line[1]); err != nil {
		return errors.New(line[0])
	}
	return nil
}

func produceLatency(client *kgo.Client, done func() bool) (time.Duration, error) {
	var took []time.Duration
	for ; !done(); time.Sleep(time.Millisecond) {
		began := time.Now()
		probe := &kgo.Record{Key: []byte("probe"), Value: []byte("probe")}
		if err := client.ProduceSync(context.Background(), probe).FirstErr(); err != nil {
			return 0, err
		}
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	return took[len(took)*99/100], nil
}

// verify requires that what is left is the second half.
func (p *pass) verify(node *rig.Broker, table rawclient.Topic) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(node.Address), kgo.ConsumeTopics(table.Name))
	if err != nil {
		return err
	}
	defer client.Close()
	for want := int64(p.records / 2); want < int64(p.records); {
		fetches := client.PollFetches(context.Background())
		if err := fetches.Err(); err != nil {
			return err
		}
		for r := range fetches.RecordsAll() {
			if want++; r.Offset != want-1 {
				return fmt.Errorf("the compacted log has offset %d in place of %d", r.Offset, want-1)
			}
		}
	}
	return nil
}
