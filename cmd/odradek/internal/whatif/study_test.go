package whatif

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/node/config"
)

// properties reads lines that spaces separate.
func properties(t *testing.T, name, text string) []config.Property {
	t.Helper()
	all, err := config.ParseProperties(name, []byte(strings.Join(strings.Fields(text), "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func report(t *testing.T, setup Setup, seeds []uint64, faultNames ...string) Report {
	t.Helper()
	faults, err := FindFaults(faultNames)
	if err != nil {
		t.Fatal(err)
	}
	study, err := New(setup, faults, seeds)
	if err != nil {
		t.Fatal(err)
	}
	study.Replay = func(fault string, seed uint64) string { return fmt.Sprint(fault, " ", seed) }
	r, err := study.Run()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const safe = "min.insync.replicas=2 log.flush.interval.messages=1"

func TestSafeSettingsLoseAndRepeatNothing(t *testing.T) {
	for i, store := range []string{"", "zookeeper.connect=a,b,c", "process.roles=broker"} {
		r := report(t, Setup{Server: properties(t, "s", safe+" "+store), Brokers: 3}, []uint64{uint64(i + 1)})
		for _, row := range r.Faults {
			if row.Lost.Runs+row.Duplicates.Runs+len(row.Broken) > 0 || row.OutageMs.Acknowledged < 50 {
				t.Errorf("%q: %+v", store, row)
			}
		}
		if err := r.Err(); err != nil || len(r.Faults) != len(Faults()) {
			t.Errorf("%q: %d rows, %v", store, len(r.Faults), err)
		}
	}
}

func TestEachUnsafeSettingDoesHarmThatItsRemedyPrevents(t *testing.T) {
	tests := []struct {
		fault, server, producer string
		brokers, factor         int
		loss, duplicates        string // their remedies
	}{
		{"crash", safe, "acks=1", 3, 3, "[acks=all]", ""},
		{"crash", safe, "acks=0", 3, 3, "[acks=all]", ""},
		{"pause", safe, "acks=1", 3, 3, "[acks=all]", ""},
		{"partition", safe, "acks=1", 3, 3, "[acks=all]", ""},
		{"pause", safe, "enable.idempotence=false request.timeout.ms=1000", 3, 3, "", "[enable.idempotence=true]"},
		{"power-cut", "min.insync.replicas=2", "", 3, 3, "[log.flush.interval.messages=1]", ""},
		{"power-cut", "zookeeper.connect=a", "", 3, 3, "[log.flush.interval.messages=1]", ""},
		{"disk", safe, "", 3, 1, "[replication.factor=3]", ""},
		{"disk", safe, "", 1, 1, "[brokers=3 replication.factor=3]", ""},
		{"rack", "", "", 1, 1, "[log.flush.interval.messages=1]", ""},
		{"rack", "min.insync.replicas=2", "", 6, 2, "[broker.rack=RACK]", ""},
		{"lag-then-crash", "unclean.leader.election.enable=true", "", 3, 3, "[unclean.leader.election.enable=false]", ""},
		{"lag-then-disk", "log.flush.interval.messages=1", "", 3, 3, "[min.insync.replicas=2]", ""},
	}
	remedyOf := func(h Harm) string {
		switch {
		case h.Runs == 0:
			return ""
		case !h.Remedy.Confirmed:
			return "none"
		}
		return fmt.Sprint(h.Remedy.Changes)
	}
	for _, test := range tests {
		setup := Setup{Server: properties(t, "s", test.server), Producer: properties(t, "p", test.producer), Brokers: test.brokers, Factor: test.factor}
		r := report(t, setup, []uint64{1, 2}, test.fault)
		row := r.Faults[0]
		if remedyOf(row.Lost) != test.loss || remedyOf(row.Duplicates) != test.duplicates || row.Broken != nil || (r.Err() != nil) != (test.loss != "") {
			t.Errorf("%v: loss %q, duplicates %q, %v, %v", test, remedyOf(row.Lost), remedyOf(row.Duplicates), row.Broken, r.Err())
		}
	}
}

func TestAStallBeforeACrashIsNoPartOfItsOutage(t *testing.T) {
	if h := report(t, Setup{Brokers: 3}, []uint64{2, 3}, "crash").Faults[0].OutageMs; h.Seed != 2 || h.Worst > 1000 {
		t.Errorf("%+v", h)
	}
}

func TestASeedAloneShowsWhatItShowedAmongOthers(t *testing.T) {
	setup := Setup{Producer: properties(t, "p", "acks=1"), Brokers: 3}
	among := report(t, setup, []uint64{1, 2, 3}, "power-cut").Faults[0].Lost
	alone := report(t, setup, []uint64{among.Seed}, "power-cut").Faults[0].Lost
	among.Runs, among.Remedy, alone.Remedy = 1, nil, nil
	if diff := cmp.Diff(among, alone); diff != "" || alone.Worst == 0 {
		t.Errorf("%+v\n%s", alone, diff)
	}
}

func TestSettingsThatAdmitNoRecordAreNotCalledSafe(t *testing.T) {
	r := report(t, Setup{Server: properties(t, "s", "message.max.bytes=1"), Brokers: 3}, []uint64{1}, "lag-then-disk")
	var text strings.Builder
	if err := r.Print(&text); err != nil || r.Err() == nil || !strings.Contains(text.String(), "lag-then-disk  unknown") {
		t.Errorf("%v, %v:\n%s", err, r.Err(), &text)
	}
}

func TestARemedyThatDoesNotHelpIsNotConfirmed(t *testing.T) {
	faults, _ := FindFaults([]string{"power-cut"})
	study, err := New(Setup{Brokers: 3}, faults, []uint64{1})
	if err != nil {
		t.Fatal(err)
	}
	study.Replay = func(string, uint64) string { return "" }
	remedy, err := study.cure(faults[0], lost, [][]Change{twoInSync(study.subject)})
	if row := (Row{Lost: Harm{Remedy: remedy}}); err != nil || row.prevention() != "(none found for the loss)" {
		t.Errorf("%+v, %v", remedy, err)
	}
}
