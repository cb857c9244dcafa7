//go:build peers && long

package clients

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

const (
	workerSettings = `key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
plugin.discovery=service_load
`
	distributedSettings = `group.id=connect
exactly.once.source.support=enabled
config.storage.topic=connect-configs
offset.storage.topic=connect-offsets
status.storage.topic=connect-status
offset.storage.partitions=3
session.timeout.ms=6000
heartbeat.interval.ms=500
scheduled.rebalance.max.delay.ms=0
`
	counterSettings = `{"connector.class": "Counter", "exactly.once.support": "required", "transaction.boundary": "interval", "transaction.boundary.interval.ms": 500}`
)

func TestKafkaConnectRunsASourceExactlyOnceThroughKills(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	c := startGroupCluster(t, false, "transaction.state.log.num.partitions=3")
	_, _, err := c.Create("numbers", 1)
	rig.Must(t, err)
	w := newWorker(t, c.Addresses(), distributedSettings)
	launch := func() (kill func()) { return rig.Background(t, w.java("connect.cli.ConnectDistributed", w.settings)) }
	committed, written := follow(t, c.Addresses(), kgo.ReadCommitted(), "numbers"), follow(t, c.Addresses(), kgo.ReadUncommitted(), "numbers")
	// awaitOpen returns when something new is committed, and more is written.
	awaitOpen := func() {
		t.Helper()
		before := len(distinct(written.values("numbers")))
		rig.Must(t, rig.Await(func() error {
			if sure, all := len(committed.values("numbers")), len(distinct(written.values("numbers"))); sure <= before || all <= sure {
				return fmt.Errorf("%d numbers were written, and now %d are, and %d committed", before, all, sure)
			}
			return nil
		}))
	}

	kill := launch()
	rig.Must(t, rig.Await(func() error { return put(w.api+"/connectors/counter/config", counterSettings) }))
	awaitOpen()
	// A kill may fall between two transactions, and that would prove little.
	for kills := 0; !written.hasRepeats("numbers"); kills++ {
		if kills == 10 {
			t.Fatal("no kill has left a transaction to abort")
		}
		kill()
		c.Kill()
		rig.Must(t, c.Start())
		kill = launch()
		awaitOpen()
	}
	read := committed.values("numbers")
	for i, number := range read {
		if number != fmt.Sprint(i+1) {
			t.Fatalf("record %d is %s: %v", i+1, number, read)
		}
	}
}

func TestKafkaConnectsOtherScriptsWork(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	c := startGroupCluster(t, false)
	t.Run("ConnectStandalone", func(t *testing.T) {
		_, _, err := c.Create("numbers", 1)
		rig.Must(t, err)
		w := newWorker(t, c.Addresses(), "offset.storage.file.filename="+filepath.Join(t.TempDir(), "offsets"))
		connector := filepath.Join(w.dir, "counter.properties")
		write(t, connector, "name=counter\nconnector.class=Counter\n")
		rig.Background(t, w.java("connect.cli.ConnectStandalone", w.settings, connector))
		expectOutput(t, rig.Odradek(t, "consume", "--bootstrap-server", c.Addresses(), "--topic", "numbers", "--from-beginning"), `(?m)^1\n2\n3\n`)
	})
	w := newWorker(t, c.Addresses(), distributedSettings)
	t.Run("ConnectInternalTopics", func(t *testing.T) {
		rig.Run(t, w.java("tools.ConnectInternalTopics", "create", "--worker-config", w.settings))
		expectOutput(t, rig.Odradek(t, "topics", "--bootstrap-server", c.Addresses(), "--list"), `connect-configs\s+connect-offsets\s+connect-status`)
	})
	t.Run("ConnectPluginPath", func(t *testing.T) {
		expectOutput(t, rig.Java("org.apache.kafka.tools.ConnectPluginPath", "list", "--plugin-location", w.dir), `Counter\s.*source`)
	})
}

// A worker of Kafka Connect has testdata/Counter.java in its directory.
type worker struct{ dir, settings, api string }

func newWorker(t *testing.T, addresses, more string) worker {
	dir := t.TempDir()
	rig.Run(t, rig.ApacheKafka.Compile(dir, "testdata/Counter.java"))
	services := filepath.Join(dir, "META-INF", "services")
	rig.Must(t, os.MkdirAll(services, 0o755))
	write(t, filepath.Join(services, "org.apache.kafka.connect.source.SourceConnector"), "Counter\n")
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	w := worker{dir, filepath.Join(dir, "worker.properties"), "http://" + address}
	write(t, w.settings, workerSettings+"bootstrap.servers="+addresses+"\nlisteners="+w.api+"\n"+more)
	return w
}

func (w worker) java(class string, args ...string) *exec.Cmd {
	return rig.ApacheKafka.Java(w.dir, "org.apache.kafka."+class, args...)
}

func put(url, body string) error {
	time.Sleep(200 * time.Millisecond) // a worker that is starting has better things to do
	request, err := http.NewRequest(http.MethodPut, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
