package sim

import (
	"strings"
	"testing"
	"time"
)

// The toll is counted apart from the checker's verdict, so each can judge the other.
func TestTheTollAgreesWithTheVerdict(t *testing.T) {
	for _, scenario := range []string{"swarm-3", "swarm-cleanup", "swarm-txn", "acks-one-loss", "topic-recreated"} {
		for seed := range uint64(2) {
			p := planOf(t, scenario, seed)
			result, toll := Measure(p, Options{})
			excused := 0
			for _, loss := range result.Losses {
				excused += loss.Records
			}
			if toll.Acknowledged == 0 || toll.Lost > excused && !strings.Contains(p.String(), "acks=0") || scenario == "acks-one-loss" && toll.Lost != excused {
				t.Errorf("%s seed %d: %+v, with the losses %v", scenario, seed, toll, result.Losses)
			}
			if toll.Duplicates > 0 && !strings.Contains(p.String(), "retries=") {
				t.Errorf("%s seed %d: %+v, though no producer retries without idempotence", scenario, seed, toll)
			}
		}
	}
}

func TestAnOutageThatTakesEveryRecordCounts(t *testing.T) {
	_, toll := Measure(parse(t, "length 8s\nnode 1\ntopic orders\nproducer every=50ms\nat 2s lose-logs node 1 for 3s"), Options{})
	if toll.Lost == 0 || toll.Outage < 3*time.Second {
		t.Errorf("%+v", toll)
	}
}

func TestAnOutageLastsAsLongAsItsPause(t *testing.T) {
	for fault, want := range map[string]time.Duration{"": 0, "at 2s pause node 1 for 3s": 3 * time.Second} {
		_, toll := Measure(parse(t, "length 8s\nnode 1\ntopic orders\nproducer every=50ms timeout=10s delivery=1m\n"+fault), Options{})
		if (toll.Outage-want).Abs() > 200*time.Millisecond || toll.Lost+toll.Duplicates > 0 {
			t.Errorf("%q: %+v", fault, toll)
		}
	}
}
