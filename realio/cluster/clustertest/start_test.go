package clustertest_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"odradek/realio/cluster/clustertest"
)

// A stand is a test whose end and failure are its creator's to see.
type stand struct {
	testing.TB
	name     string
	cleanups []func()
	said     strings.Builder
	failed   bool
}

func (s *stand) Name() string                    { return s.name }
func (s *stand) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }
func (s *stand) Failed() bool                    { return s.failed }
func (s *stand) Logf(format string, args ...any) { fmt.Fprintf(&s.said, format+"\n", args...) }

func (s *stand) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

func (s *stand) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func (s *stand) run(test func()) {
	var running sync.WaitGroup
	running.Go(test)
	running.Wait()
}

func (s *stand) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		s.run(cleanup)
	}
}

func TestARecordOutlivesEachFault(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, 3)
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addresses()...), kgo.AllowAutoTopicCreation(), kgo.DefaultProduceTopic("orders"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(t.Context(), kgo.StringRecord("kept")).FirstErr(); err != nil {
		t.Fatal(err)
	}
	for _, fault := range []func(){
		func() { c.Pause(1) }, func() { c.Resume(1) },
		func() { c.Isolate(2) }, c.Heal,
		func() { c.Stop(3) }, func() { c.Kill(2); c.Restart(1, 2, 3) },
	} {
		fault()
		c.Settle()
	}
	client.AddConsumeTopics("orders")
	if fetches := client.PollFetches(t.Context()); fetches.NumRecords() != 1 {
		t.Errorf("read %v, %v", fetches.Records(), fetches.Err())
	}
}

func TestEveryNodeServesTheRegistry(t *testing.T) {
	t.Parallel()
	urls := strings.Split(clustertest.Start(t, 2).Registry(), ",")
	if len(urls) != 2 {
		t.Fatalf("two nodes have the URLs %q", urls)
	}
	for _, url := range urls {
		client, err := sr.NewClient(sr.URLs(url))
		if err != nil {
			t.Fatal(err)
		}
		if types, err := client.SupportedTypes(t.Context()); !slices.Contains(types, sr.TypeAvro) {
			t.Errorf("%s has the types %v: %v", url, types, err)
		}
	}
}

func TestAMistakeEndsTheTestAndIsNamed(t *testing.T) {
	t.Parallel()
	for want, test := range map[string]func(testing.TB){
		"at least one node":              func(t testing.TB) { clustertest.Start(t, 0) },
		"setting 1 is not key=value":     func(t testing.TB) { clustertest.Start(t, 1, "num.partitions") },
		"did you mean num.partitions?":   func(t testing.TB) { clustertest.Start(t, 1, "num.partition=3") },
		`setting 1: num.partitions: "x"`: func(t testing.TB) { clustertest.Start(t, 1, "num.partitions=x") },
		"listeners cannot be overridden": func(t testing.TB) { clustertest.Start(t, 1, "listeners=") },
		"no node 2\nthe cluster's log:":  func(t testing.TB) { clustertest.Start(t, 1).Restart(1, 2) },
	} {
		s := &stand{TB: t}
		s.run(func() { test(s) })
		if s.end(); !s.failed || !strings.Contains(s.said.String(), want) {
			t.Errorf("it has said %q, want %q", s.said.String(), want)
		}
	}
}

func TestATestOfAnyNameLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	s := &stand{TB: t, name: "TestThis/one,_two"}
	s.run(func() { clustertest.Start(s, 1).Pause(1) })
	during, _ := os.ReadDir(dir)
	s.end()
	if after, err := os.ReadDir(dir); len(during) != 1 || len(after) != 0 || err != nil || s.said.Len() > 0 {
		t.Errorf("it made %v, left %v and said %q; %v", during, after, s.said.String(), err)
	}
}

func BenchmarkStart(b *testing.B) {
	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			for b.Loop() {
				s := &stand{TB: b}
				s.run(func() { clustertest.Start(s, nodes) })
				b.StopTimer()
				if s.end(); s.failed {
					b.Fatal(s.said.String())
				}
				b.StartTimer()
			}
		})
	}
}
