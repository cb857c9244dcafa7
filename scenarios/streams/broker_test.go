package streams

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/streams"
	"odradek/node/streams/serde"
	"odradek/realio/streaming"
	"odradek/scenarios/internal/certs"
	"odradek/scenarios/internal/rig"
)

// A dictation writes lines, and knows their counts.
type dictation struct {
	*site
	counts map[string]int64
}

func (d dictation) round() {
	d.Helper()
	lines := []string{"a b c d e f", "a b c g", "a h"}
	d.write("lines", lines...)
	for word := range strings.FieldsSeq(strings.Join(lines, " ")) {
		d.counts[word]++
	}
	d.awaitCounts("counts", d.counts)
}

// scaleAndRestart takes an application with state on disk through its life.
func scaleAndRestart(s *site, properties string) {
	d, onDisk := dictation{s, map[string]int64{}}, streaming.Options{StateDir: s.TempDir(), Properties: properties}
	topology, table := wordCount(s.T)
	first, stopFirst := s.start(topology, s.config("first"), onDisk)
	d.round()

	second, stopSecond := s.start(topology, s.config("second"), streaming.Options{Threads: 2, Properties: properties})
	s.awaitTasks(second, 4)
	d.round()
	s.awaitTasks(first, 2)
	s.awaitTasks(second, 4)
	for word, want := range d.counts {
		got, _, err := table.Get(first, word)
		if elsewhere, ok := errors.AsType[*streams.NotHereError](err); ok && elsewhere.Address == "second" {
			got, _, err = table.Get(second, word)
		}
		if got != want || err != nil {
			s.Errorf("%q has the count %d, %v; want %d", word, got, err, want)
		}
	}

	stopSecond()
	d.round()
	if status := s.awaitTasks(first, 6); status.Restored == 0 {
		s.Errorf("it has taken tasks back without their changelogs: %+v", status)
	}
	stopFirst()
	again, stop := s.start(topology, s.config("first"), onDisk)
	d.round()
	if status := s.awaitTasks(again, 6); status.Restored != 0 {
		s.Errorf("it has not used its disk: %+v", status)
	}
	stop()
}

// startSecured returns a broker with ACLs, and the file of a user who has only the rights that the manual lists.
func startSecured(t *testing.T, kafka bool, password string) (_ *site, properties string) {
	authority := certs.NewAuthority(t)
	broker := rig.StartGuarded(t, kafka, []string{"SASL_SSL"}, append(append(authority.Properties(authority.Issue(t, "broker")), quickGroups...),
		rig.Authorizer, "sasl.enabled.mechanisms=PLAIN", "listener.name.sasl_ssl.plain.sasl.jaas.config="+rig.JAAS(rig.PlainModule, "user_ann", "secret"))...)
	s := newSite(t, broker.Address, "lines", "counts")
	ann := func() *kadm.ACLBuilder {
		return kadm.NewACLs().Allow("User:ann").ResourcePatternType(kadm.ACLPatternLiteral)
	}
	for _, right := range []*kadm.ACLBuilder{
		ann().Topics("lines").Groups("words").Operations(kadm.OpRead), ann().Topics("counts").Operations(kadm.OpWrite),
		ann().ResourcePatternType(kadm.ACLPatternPrefixed).Topics("words-").Operations(kadm.OpAll),
		ann().ResourcePatternType(kadm.ACLPatternPrefixed).TransactionalIDs("words-").Operations(kadm.OpWrite),
	} {
		_, err := kadm.NewClient(s.client).CreateACLs(t.Context(), right)
		rig.Must(t, err)
	}
	properties = filepath.Join(t.TempDir(), "client.properties")
	rig.Must(t, os.WriteFile(properties, []byte("\ufeff"+strings.Join([]string{
		"bootstrap.servers = " + broker.Addresses["SASL_SSL"] + " ", "security.protocol=SASL_SSL", "ssl.truststore.type=PEM", "ssl.truststore.location=" + authority.CertificateFile,
		"sasl.mechanism=PLAIN", "sasl.jaas.config=" + rig.JAAS(rig.PlainModule, "username", "ann", "password", password),
	}, "\r\n")), 0o600))
	return s, properties
}

func TestAnApplicationScalesOutAndRestartsBehindTLSAndACLs(t *testing.T) {
	t.Parallel()
	scaleAndRestart(startSecured(t, false, "secret"))
}

func TestAWrongPasswordEndsAnApplication(t *testing.T) {
	t.Parallel()
	s, properties := startSecured(t, false, "guess")
	topology, _ := wordCount(t)
	if app, _ := s.start(topology, s.config(""), streaming.Options{Properties: properties}); !errors.Is(app.Wait(), kerr.SaslAuthenticationFailed) {
		t.Errorf("it has ended with %v", app.Wait())
	}
}

func TestABadRecordStopsAnApplicationWithAllBeforeItCommitted(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, rig.StartNode(t, quickGroups...).Address, "counts"), streams.NewBuilder()
	_, err := kadm.NewClient(s.client).CreateTopic(t.Context(), 1, 1, nil, "numbers")
	rig.Must(t, err)
	numbers := streams.From(b, streams.Topic[string, int]{Name: "numbers", Value: serde.JSON[int]()})
	streams.Count(numbers.GroupByKey(), "count").Stream().To(streams.Topic[string, int64]{Name: "counts"})
	topology, config := build(t, b), s.config("")
	s.write("numbers", "1", "1", "one", "2")

	app, _ := s.start(topology, config, streaming.Options{})
	if bad, ok := errors.AsType[*streams.BadRecordError](app.Wait()); !ok || fmt.Sprint(bad.Topic, bad.Partition, bad.Offset) != "numbers0 2" {
		t.Fatalf("it has ended with %v", app.Wait())
	}
	s.awaitCounts("counts", map[string]int64{"1": 2})
	config.OnBadRecord = streams.Skip
	_, stop := s.start(topology, config, streaming.Options{})
	s.awaitCounts("counts", map[string]int64{"1": 2, "2": 1})
	stop()
}

func TestAnApplicationRefusesWhatWouldSpoilItsState(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.StartNode(t, quickGroups...).Address, "lines", "counts")
	counter := func(windows streams.Windows) *streams.Topology {
		b := streams.NewBuilder()
		streams.Count(streams.WindowedBy(streams.From(b, text{Name: "lines"}).GroupByKey(), windows), "count")
		return build(t, b)
	}
	s.write("lines", "a")
	app, stop := s.start(counter(streams.Tumbling(time.Second)), s.config(""), streaming.Options{})
	rig.Must(t, rig.Await(func() error {
		if streams.StatusOf(app).Processed == 0 {
			return errors.New("it has read nothing")
		}
		return nil
	}))
	stop()
	refuses := func(topology *streams.Topology, want string) {
		if app, _ := s.start(topology, s.config(""), streaming.Options{}); !strings.Contains(fmt.Sprint(app.Wait()), want) {
			t.Errorf("it has ended with %v, and not with %q", app.Wait(), want)
		}
	}
	refuses(counter(streams.Tumbling(2*time.Second)), `was written for "windows of 1000 ms`)
	_, err := kadm.NewClient(s.client).CreatePartitions(t.Context(), 1, "lines")
	rig.Must(t, err)
	refuses(counter(streams.Tumbling(time.Second)), "Their keys have moved")
}
