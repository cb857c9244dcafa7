package mutants

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

// An edit replaces the one occurrence of a text in a file under node/internal.
type edit struct{ file, old, new string }

// A mutant has several edits where protections overlap.
type mutant struct {
	name  string
	edits []edit
}

var mutants = []mutant{
	{"duplicate-detection", []edit{{"replica/partition.go", "findDuplicate(b); duplicate {", "findDuplicate(b); duplicate && false {"}}},
	{"five-remembered-batches", []edit{{"replica/producers.go", "rememberedBatches = 5", "rememberedBatches = 4"}}},
	{"producer-state-from-the-tail", []edit{{"log/tail.go", "\t\treplay(b)\n", ""}}},
	{"producer-state-in-the-checkpoint", []edit{{"replica/partition.go", "decodeProducers(state)", "decodeProducers(log.State{Version: state.Version})"}}},
	{"producer-turned-away", []edit{{"replica/partition.go", "empty || slices.Contains(p.turnedAway, b.ProducerID())", "empty"}}},
	{"unique-producer-ids", []edit{{"controller/decision.go", "metadata.Record{NextProducerID: &end}", "metadata.Record{NextProducerID: &first}"}}},

	{"tail-recovery", []edit{{"log/tail.go", "s.file.Truncate(s.SizeBytes)", "error(nil)"}}},
	{"tail-checksum", []edit{{"log/tail.go", "r.verified(s.SizeBytes, s.End)", "r.next(s.SizeBytes, s.End)"}}},
	{"sync-of-a-recovered-tail", []edit{{"log/tail.go", "\t\tl.durability.touch(l.active().path)\n", ""}}},
	{"wait-for-the-sync", []edit{{"replica/flush.go", "if !p.overFlushMessages() {\n\t\tp.flushed", "if true {\n\t\tp.flushed"}}},
	{"sync-covers-only-earlier-writes", []edit{{"log/sync.go", "\td.inFlight = d.inFlight[:0]\n", "\td.inFlight, d.inFlightEnd = d.inFlight[:0], l.written\n"}}},
	{"directory-sync-after-a-roll", []edit{{"log/append.go", "\tl.durability.touch(l.dir)\n", ""}}},
	{"directory-sync-of-a-new-partition", []edit{{"log/sync.go", "d.touch(path.Dir(l.dir))", "_ = path.Dir"}}},
	{"metadata-log-sync", []edit{{"quorum/wal.go", "w.disk.Sync(0, name)", "w.disk.Sync(0)"}}},
	{"topic-id-of-a-directory", []edit{
		{"datadir/retire.go", " && t.ID == id && ", " && "},
		{"log/topicid.go", "if owner != l.topicID {", "if owner != l.topicID && false {"},
	}},
	{"new-leader-epoch", []edit{{"controller/revision.go", "r.LeaderEpoch++", "r.LeaderEpoch = max(r.LeaderEpoch, 0)"}}},

	{"fetch-wake-up", []edit{{"broker/shard.go", "\t\ts.fireWatches(p, committed)\n", ""}}},
	{"fetch-wake-up-during-a-round", []edit{{"broker/fetch_watch.go", "f.stale = true", "f.stale = f.stale || f.parked"}}},
	{"fetch-byte-budget", []edit{{"broker/api_01_fetch.go", "min(int64(r.asked.MaxBytes), budget-size)", "min(int64(r.asked.MaxBytes), budget)"}}},
	{"release-of-unsent-ranges", []edit{{"broker/api_01_fetch.go", "\tf.releaseRanges()\n", ""}}},
	{"read-buffer-outlives-the-write", []edit{
		{"broker/shard_append.go", "\t\te.buffer.Release()\n", ""},
		{"broker/shard_append.go", "a.row.Err = s.appendBatch(e, a)\n\t}\n", "a.row.Err = s.appendBatch(e, a)\n\t}\n\te.buffer.Release()\n"},
	}},
}

// apply returns the mutated sources by absolute path.
func (m mutant) apply() (map[string]string, error) {
	sources := map[string]string{}
	for _, e := range m.edits {
		path, err := filepath.Abs(filepath.Join(root, "node/internal", e.file))
		if err != nil {
			return nil, err
		}
		if _, ok := sources[path]; !ok {
			source, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			sources[path] = string(source)
		}
		if count := strings.Count(sources[path], e.old); count != 1 {
			return nil, fmt.Errorf("%s: %q is in %s %d times, not once; make the mutant follow the code", m.name, e.old, e.file, count)
		}
		sources[path] = strings.Replace(sources[path], e.old, e.new, 1)
	}
	return sources, nil
}

func TestEveryMutantStillApplies(t *testing.T) {
	for _, m := range mutants {
		if _, err := m.apply(); err != nil {
			t.Error(err)
		}
	}
}
