//go:build peers && long

package clients

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

const (
	workerSettings = `group.id=connect
exactly.once.source.support=enabled
config.storage.topic=connect-configs
offset.storage.topic=connect-offsets
status.storage.topic=connect-status
offset.storage.partitions=3
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
plugin.discovery=service_load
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
	launch, rest := prepareWorker(t, c.Addresses())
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
	rig.Must(t, rig.Await(func() error { return put(rest+"/connectors/counter/config", counterSettings) }))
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

// prepareWorker returns what starts a worker in distributed mode that has testdata/Counter.java, and the address of its API.
func prepareWorker(t *testing.T, addresses string) (launch func() (kill func()), rest string) {
	dir := t.TempDir()
	rig.Run(t, rig.ApacheKafka.Compile(dir, "testdata/Counter.java"))
	services, settings := filepath.Join(dir, "META-INF", "services"), filepath.Join(dir, "worker.properties")
	rig.Must(t, os.MkdirAll(services, 0o755))
	write(t, filepath.Join(services, "org.apache.kafka.connect.source.SourceConnector"), "Counter\n")
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	write(t, settings, workerSettings+"bootstrap.servers="+addresses+"\nlisteners=http://"+address+"\n")
	return func() func() {
		return rig.Background(t, rig.ApacheKafka.Java(dir, "org.apache.kafka.connect.cli.ConnectDistributed", settings))
	}, "http://" + address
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
