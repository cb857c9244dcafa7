package sim

import (
	"bytes"
	"slices"
	"strings"

	"odradek/checker"
	"odradek/disksim"
	"odradek/node/client"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/world"
)

// A witness reads a node's disk behind its back, when a life ends and when the
// next has recovered. Clients cannot tell an allowed loss from a forbidden one,
// and it can: a log must come back as a prefix of itself, and whole unless the
// power was cut since it was last shut down cleanly.
type witness struct {
	*run
	host     *world.Host
	logs     []*sighting // every log there ever was
	powerCut bool        // since the node last served
}

// A sighting is a log as it was last seen.
type sighting struct {
	storedLog
	safeBytes int // what a clean shutdown has made durable
}

func newWitness(r *run, host *world.Host) *witness { return &witness{run: r, host: host} }

func (w *witness) sighting(p client.Partition) *sighting {
	i := slices.IndexFunc(w.logs, func(s *sighting) bool { return s.partition == p })
	if i < 0 {
		i, w.logs = len(w.logs), append(w.logs, &sighting{storedLog: storedLog{partition: p}})
	}
	return w.logs[i]
}

// look notes the logs under a directory of a node that is serving.
func (w *witness) look(dir string) {
	for _, log := range readLogs(w.host.Disk.FilesUnder(dir)) {
		w.sighting(log.partition).storedLog = log
	}
}

// renaming takes a last look before a deleted partition's directory goes.
func (w *witness) renaming(path string) {
	if _, ok := partitionOf(path); ok {
		w.look(path)
	}
}

func (w *witness) stoppedCleanly() {
	w.look("/")
	for _, s := range w.logs {
		s.safeBytes = len(s.batches)
	}
}

func (w *witness) lostPower(damage disksim.Damage) {
	w.world.Tracef("sim", "damage: %+v", damage)
	w.powerCut = true
	if slices.ContainsFunc(damage.Torn, func(path string) bool { return strings.HasSuffix(path, segmentSuffix) && isInPartition(path) }) {
		w.workload.Note(plan.TornTail)
	}
}

func (w *witness) recovered() {
	for _, now := range readLogs(w.host.Disk.Files()) {
		before := w.sighting(now.partition)
		switch lostBytes := len(before.batches) - len(now.batches); {
		case now.flawed != "":
			w.world.Fail("bad-recovery", "the node serves, but %s is not whole batches that continue the log", now.flawed)
		case !bytes.HasPrefix(before.batches, now.batches):
			w.world.Fail("bad-recovery", "%s came back with bytes that it did not have before", now.dir)
		case lostBytes > 0 && !w.powerCut:
			w.world.Fail("lost-write", "%s went from offset %d back to %d, and no power was cut", now.dir, before.end, now.end)
		case len(now.batches) < before.safeBytes:
			w.world.Fail("lost-write", "%s went from offset %d back to %d, behind its last clean shutdown", now.dir, before.end, now.end)
		case lostBytes > 0:
			w.lost(now, before.batches[len(now.batches):])
		}
		before.storedLog = now
	}
	w.powerCut = false
}

// lost excuses a loss, unless the topic promised that no client would see one.
func (w *witness) lost(left storedLog, batches []byte) {
	w.workload.Note(plan.RecordsLost)
	if !w.plan.Durable(left.partition.Topic) {
		history := w.workload.Partition(left.partition)
		history.Truncations = append(history.Truncations, checker.Truncation{At: w.workload.Now(), End: left.end, Lost: w.values(batches)})
	}
}

// testify gives each history its final log. That of a deleted topic is known to nobody else.
func (w *witness) testify() {
	for _, s := range w.logs {
		w.workload.Partition(s.partition).Log = w.values(s.batches)
	}
}

func (w *witness) values(batches []byte) (values []string) {
	records, err := client.Decode(w.host.Memory(), batches)
	if err != nil {
		w.world.Fail("bad-batch", "%s stores what no consumer can read: %v", w.host.Name, err)
	}
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}
