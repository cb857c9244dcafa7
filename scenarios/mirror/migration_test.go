//go:build peers

package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// A guide is the commands of a page that have yet to be run.
type guide struct {
	*testing.T
	commands [][]string
}

func readGuide(t *testing.T, kafka, odradek site) *guide {
	page, err := os.ReadFile("../../docs/migration.md")
	rig.Must(t, err)
	g, addresses := &guide{T: t}, strings.NewReplacer("kafka1:9092", kafka.address, "odradek1:9092", odradek.address)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(addresses.Replace(block[1])) {
			if words := strings.Fields(line); len(words) > 0 {
				g.commands = append(g.commands, words[1:])
			}
		}
	}
	return g
}

func (g *guide) next() (args []string) {
	if len(g.commands) == 0 {
		g.Fatal("the page has too few commands")
	}
	args, g.commands = g.commands[0], g.commands[1:]
	return args
}

// A biller is the application's consumer. It commits what it has handled, and has no offset to fall back on but the end.
type biller struct {
	mu      sync.Mutex
	handled []*kgo.Record
}

func (b *biller) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.handled)
}

func (b *biller) open(s site) (closeBiller func()) {
	reset := kgo.NewOffset().AtStart()
	if b.count() > 0 {
		reset = kgo.NewOffset().AtEnd()
	}
	consumer := rig.Client(s, s.address, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.ConsumeResetOffset(reset),
		kgo.DisableAutoCommit(), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond))
	opened, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for opened.Err() == nil {
			records := consumer.PollFetches(opened).Records()
			if err := consumer.CommitRecords(s.Context(), records...); err != nil && s.Context().Err() == nil {
				s.Error(err)
			}
			b.mu.Lock()
			b.handled = append(b.handled, records...)
			b.mu.Unlock()
		}
	})
	closeBiller = func() { cancel(); running.Wait(); consumer.Close() }
	s.Cleanup(closeBiller)
	return closeBiller
}

func (b *biller) await(t *testing.T, count int) {
	t.Helper()
	rig.Must(t, rig.Await(func() error {
		if b.count() < count {
			return fmt.Errorf("the group has handled %d of %d orders", b.count(), count)
		}
		return nil
	}))
}

// leave runs the application at one site while the guide's next commands take it to another.
func (g *guide) leave(from, to site, orders *till, billing *biller) {
	closeTill, closeBiller := orders.open(from), billing.open(from)
	orders.awaitMore(from)
	billing.await(g.T, orders.count())

	job, lag := rig.StartJob(g, g.next()...), g.next()
	to.read("orders", orders.count())
	rig.Must(g, rig.Await(func() error {
		if table := rig.Run(g, rig.Odradek(g, lag...)); !regexp.MustCompile(`(?m)^orders +2 +orders +\d+ +\d+ +\d+ +copying`).MatchString(table) {
			return errors.New(table)
		}
		return nil
	}))
	// The group stops short of the end, so it has to go on in the middle of the copy.
	billing.await(g.T, orders.count())
	closeBiller()
	orders.awaitMore(from)
	closeTill()

	job.Interrupt()
	job.Wait(0)
	rig.StartJob(g, g.next()...).Wait(0)
	if groups := rig.Run(g, rig.Odradek(g, g.next()...)); strings.Count(groups, "orders") != 3 {
		g.Errorf("the group is described as\n%s", groups)
	}
}

func TestALiveTopicAndItsGroupMoveFromKafkaAndBackByTheStepsOfTheGuide(t *testing.T) {
	kafka := siteAt(t, rig.StartKafka(t, small...).Address)
	odradek := newSite(t)
	steps, orders, billing := readGuide(t, kafka, odradek), &till{topic: "orders", partitions: 3}, new(biller)
	kafka.create("orders", 3, "retention.ms=123456789")

	steps.leave(kafka, odradek, orders, billing)
	sameRecords(t, kafka.read("orders", orders.count()), odradek.read("orders", orders.count()), withOffsets)
	odradek.awaitSetting("orders", "retention.ms", "123456789")

	steps.leave(odradek, kafka, orders, billing)
	sameRecords(t, odradek.read("orders", orders.count()), kafka.read("orders", orders.count()), withoutOffsets)
	if len(steps.commands) > 0 {
		t.Errorf("the page also has %q", steps.commands)
	}

	closeTill, closeBiller := orders.open(kafka), billing.open(kafka)
	orders.awaitMore(kafka)
	closeTill()
	billing.await(t, orders.count())
	closeBiller()
	slices.SortStableFunc(billing.handled, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	sameRecords(t, kafka.read("orders", orders.count()), billing.handled, withoutOffsets)

	odradek.create("refunds", 1)
	job := rig.StartJob(t, between(odradek, kafka, "--keep-offsets", "--topics", "refunds")...)
	job.Wait(1)
	job.Await("offsets can be kept only if the target is Odradek")
}
