//go:build peers

package process

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"odradek/checker/workload"
	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// javaProducer drives Kafka's own producer, which is idempotent by default,
// through pipes, so that its calls and answers are on the recording's clock.
func javaProducer(t *testing.T, addresses string, topic rawclient.Topic) workload.Producer {
	var warnings strings.Builder
	relay := rig.Java("testdata/Relay.java", addresses, topic.Name)
	relay.Stderr = &warnings
	input, errIn := relay.StdinPipe()
	output, errOut := relay.StdoutPipe()
	rig.Must(t, errors.Join(errIn, errOut, relay.Start()))
	t.Cleanup(func() {
		_ = relay.Process.Kill() // it fails only if the process has ended
		if err := relay.Wait(); t.Failed() {
			t.Logf("the Java producer (%v):\n%.5000s", err, warnings.String())
		}
	})

	var awaited sync.Map // by number
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			number, outcome, _ := strings.Cut(lines.Text(), " ")
			if done, ok := awaited.LoadAndDelete(number); ok {
				offset, err := strconv.ParseInt(outcome, 10, 64)
				if err != nil {
					err = errors.New(outcome)
				}
				done.(func(int64, error))(offset, err)
			}
		}
	}()
	sent := 0
	return func(partition int32, value string, done func(int64, error)) {
		sent++
		awaited.Store(strconv.Itoa(sent), done)
		if _, err := fmt.Fprintln(input, sent, partition, value); err != nil {
			done(0, err)
		}
	}
}

func TestKafkasProducerLosesNothingAndShowsNoErrorThroughEveryFault(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	c := startTrial(t, rig.Layout{Brokers: 3})
	c.ProduceWith(javaProducer(t, c.Addresses(), c.topic), pace)
	c.endure()
}
