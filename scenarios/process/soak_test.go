//go:build linux && long

package process

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"github.com/twmb/franz-go/pkg/sr"

	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

var soakTime = flag.Duration("soak", 40*time.Second, "how long TestSoak lasts; from 10m on it judges growth too")

// A soak is a trial with every feature in use. Its first node is never killed, so that a leak would add up there.
type soak struct {
	trial
	secure, web, profiles string // the first node's
	login                 []kgo.Opt
}

func startSoak(t *testing.T) soak {
	free := func() string {
		address, err := rig.FreeAddress()
		rig.Must(t, err)
		return address
	}
	authority := certs.NewAuthority(t)
	c, err := rig.NewCluster(t.TempDir(), rig.Layout{Brokers: 3, Properties: slices.Concat(shortSessions, authority.Properties(authority.Issue(t, "broker")), []string{
		rig.Authorizer, "super.users=User:ANONYMOUS", "sasl.enabled.mechanisms=SCRAM-SHA-512", "inter.broker.listener.name=PLAINTEXT",
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL", "connections.max.reauth.ms=20000", "http.security.listener.name=PLAINTEXT",
		"log.scrub.interval.ms=10000", "log.cleaner.backoff.ms=1000", "log.retention.check.interval.ms=1000", "group.initial.rebalance.delay.ms=0",
		"metadata.log.max.record.bytes.between.snapshots=65536",
		"offsets.topic.num.partitions=3", "offsets.topic.segment.bytes=1048576", "transaction.state.log.num.partitions=3", "transaction.state.log.segment.bytes=1048576",
	})})
	rig.Must(t, err)
	t.Cleanup(c.Kill)
	var s soak
	for _, b := range slices.Backward(c.Nodes) {
		s.secure, s.web, s.profiles = free(), free(), free()
		b.Command = append(b.Command, "--pprof", s.profiles, "--override", "http.listener="+s.web,
			"--override", fmt.Sprintf("listeners=PLAINTEXT://%s,CONTROLLER://%s,SASL_SSL://%s", b.Address, b.ControllerAddress, s.secure))
	}
	rig.Must(t, c.Start())
	for _, command := range []string{
		"topics --create --topic table --replication-factor 3 --config cleanup.policy=compact --config segment.ms=5000 --config delete.retention.ms=5000",
		"topics --create --topic fleeting --replication-factor 3 --config retention.ms=10000 --config segment.ms=5000",
		"configs --alter --user alice --add-config SCRAM-SHA-512=[password=secret]",
		"configs --alter --user alice --add-config producer_byte_rate=200000",
		"acls --add --allow-principal User:alice --operation All --topic * --group * --transactional-id *",
	} {
		rig.Run(t, rig.Odradek(t, append(strings.Fields(command), "--bootstrap-server", c.Addresses())...))
	}
	s.login = []kgo.Opt{kgo.SeedBrokers(s.secure), kgo.DialTLSConfig(authority.Client(nil)), kgo.SASL(scram.Auth{User: "alice", Pass: "secret"}.AsSha512Mechanism())}
	topic, _, err := c.Create("orders", partitions, "min.insync.replicas", "2", "segment.bytes", "1048576")
	rig.Must(t, err)
	s.trial = trial{c, record(t, c.Addresses(), topic)}
	rig.Must(t, errors.Join(s.Produce(10*pace), s.Produce(10*pace), s.Consume()))
	return s
}

// transact is a client that comes, commits and aborts for a while, and goes.
func (s soak) transact(ctx context.Context) error {
	client, err := kgo.NewClient(append(slices.Clip(s.login), kgo.TransactionalID("till"), kgo.ProducerBatchCompression(kgo.ZstdCompression()))...)
	if err != nil {
		return err
	}
	defer client.Close()
	for i := 0; i < 20 && err == nil; i++ {
		if err = client.BeginTransaction(); err == nil {
			key, value := strconv.AppendInt(nil, rand.Int64N(500), 10), make([]byte, 5000)
			err = errors.Join(
				client.ProduceSync(ctx, &kgo.Record{Topic: "table", Key: key, Value: value}, &kgo.Record{Topic: "fleeting", Value: value}).FirstErr(),
				client.EndTransaction(ctx, i%5 > 0))
		}
	}
	return err
}

// join is a member that comes, commits and goes.
func (s soak) join(ctx context.Context) error {
	options := append(slices.Clip(s.login), kgo.ConsumeTopics("table", "fleeting"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.SessionTimeout(6*time.Second), kgo.FetchMaxWait(time.Second))
	if options = append(options, kgo.ConsumerGroup("classic")); rand.IntN(2) == 0 {
		options = append(options, kgo.ConsumerGroup("modern"), kgo.ServerSideBalancer())
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.Close()
	return errors.Join(client.PollFetches(ctx).Err(), client.CommitUncommittedOffsets(ctx))
}

func get(ctx context.Context, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = errors.New(resp.Status)
	}
	return string(body), errors.Join(err, resp.Body.Close())
}

func (s soak) browse(ctx context.Context) error {
	registry, err := sr.NewClient(sr.URLs("http://" + s.web))
	if err == nil {
		_, err = registry.CreateSchema(ctx, fmt.Sprint("subject-", rand.IntN(20)), sr.Schema{Schema: `"string"`})
	}
	_, errMetrics := get(ctx, "http://"+s.web+"/metrics")
	return errors.Join(err, errMetrics)
}

var segmentFile = regexp.MustCompile(`/\d{20}\.[a-z]+$`)

var gauges = [...]string{"KiB of memory", "goroutines", "descriptors"}

func (s soak) measure() (sample [len(gauges)]int) {
	pid := s.Nodes[0].Pid()
	kib, errMemory := rig.MemoryKiB(pid, "VmRSS")
	stacks, errStacks := get(s.t.Context(), "http://"+s.profiles+"/debug/pprof/goroutine?debug=1")
	_, errScan := fmt.Sscanf(stacks, "goroutine profile: total %d", &sample[1])
	open, errOpen := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	// Kept segments grow in number, and a node holds their files open while it has descriptors to spare.
	// One that is deleted, or open twice, does count.
	cached := map[string]bool{}
	for _, fd := range open {
		if path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, fd.Name())); segmentFile.MatchString(path) {
			cached[path] = true
		}
	}
	rig.Must(s.t, errors.Join(errMemory, errStacks, errScan, errOpen))
	sample[0], sample[2] = kib, len(open)-len(cached)
	return sample
}

func TestSoak(t *testing.T) {
	s := startSoak(t)
	ctx, stop := context.WithTimeout(t.Context(), *soakTime)
	var visitors sync.WaitGroup
	defer visitors.Wait()
	defer stop()
	visits := map[string]func(context.Context) error{"transactions": s.transact, "groups": s.join, "HTTP": s.browse}
	for name, visit := range visits {
		visitors.Go(func() {
			served := 0
			for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
				patience, cancel := context.WithTimeout(ctx, 15*time.Second)
				if visit(patience) == nil { // a fault may fail any one
					served++
				}
				cancel()
			}
			if t.Logf("%s: %d visits", name, served); served == 0 {
				t.Errorf("no visit of %s succeeded", name)
			}
		})
	}

	var samples [][len(gauges)]int
	for random := rand.New(rand.NewPCG(1, 2)); ctx.Err() == nil; s.heal() {
		time.Sleep(3 * time.Second)
		if samples = append(samples, s.measure()); random.IntN(2) == 0 {
			s.kill(s.Nodes[1+random.IntN(2)])
		} else {
			s.pause(s.Nodes[random.IntN(3)])
		}
	}
	s.conclude()
	for i, name := range gauges {
		median := func(quarter int) int {
			var values []int
			for _, sample := range samples[quarter*len(samples)/4 : max((quarter+1)*len(samples)/4, quarter*len(samples)/4+1)] {
				values = append(values, sample[i])
			}
			return slices.Sorted(slices.Values(values))[len(values)/2]
		}
		t.Logf("%s, by quarter of %d faults: %d, %d, %d, %d", name, len(samples), median(0), median(1), median(2), median(3))
		if *soakTime >= 10*time.Minute && median(3) > median(1)*5/4 {
			t.Errorf("the first node's %s grow", name)
		}
	}
}
