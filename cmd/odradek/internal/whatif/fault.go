package whatif

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// longFault outlasts Kafka's default timeouts, and is the same for all settings whose sessions it outlasts, so that their outages compare.
	longFault = 40 * time.Second
	blackout  = 10 * time.Second
	// giveUp is when a trial ends whose fault has found no moment to strike.
	giveUp = 2 * time.Hour
	// stallNote marks a plan whose outage is partly of the trial's own making.
	stallNote = "# replication stalls"
)

// A Fault is a class of faults, of which a seed picks one.
type Fault struct {
	Name, About string
	steps       func(*trial)
	// remedies are what should prevent its loss, the likeliest first.
	remedies [][]remedy
}

// Faults lists them all.
func Faults() []Fault {
	failover := [][]remedy{{acksAll}, {acksAll, cleanElections}}
	return []Fault{
		{"crash", "one broker is killed", (*trial).crash, failover},
		{"pause", "one broker freezes, as in a GC pause", (*trial).pause, failover},
		{"partition", "one broker is cut off by the network", (*trial).partition, failover},
		{"rack", "one rack loses power", (*trial).rack, [][]remedy{{acksAll, otherRacks}, {acksAll, syncedWrites}}},
		{"disk", "one broker loses its disk", (*trial).disk, [][]remedy{{acksAll, moreReplicas}}},
		{"power-cut", "all nodes lose power at once", (*trial).powerCut, [][]remedy{{acksAll, syncedWrites}}},
		{"lag-then-crash", "a leader is killed while its followers lag", (*trial).lagThenCrash, [][]remedy{{acksAll, cleanElections}}},
		{"lag-then-disk", "a leader loses its disk while its followers lag", (*trial).lagThenDisk, [][]remedy{{acksAll, moreReplicas, twoInSync}}},
	}
}

// A trial is a plan that is being written.
type trial struct {
	*subject
	seed   uint64
	random *rand.Rand
	text   strings.Builder
	// lasts is how long the fault does.
	lasts time.Duration
}

func (t *trial) line(format string, args ...any) { fmt.Fprintf(&t.text, format+"\n", args...) }

func (t *trial) upTo(limit time.Duration) time.Duration {
	return time.Duration(1+t.random.Int64N(limit.Microseconds())) * time.Microsecond
}

// rackOf fills the racks with brokers one after the other, and spreads separate controllers over them.
func (u *subject) rackOf(node int) int {
	if node > u.Brokers {
		return (node - u.Brokers - 1) % u.Racks
	}
	return (node - 1) * u.Racks / u.Brokers
}

func (u *subject) plan(f Fault, seed uint64) string {
	t := &trial{subject: u, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), lasts: max(longFault, u.session()+10*time.Second)}
	if seed%4 == 0 { // over before any timeout
		t.lasts = time.Second + t.upTo(2*time.Second)
	}
	t.line("scenario whatif-%s\nseed %d\nlength %v", f.Name, seed, giveUp)
	t.layOut()
	t.line("at 3s wait when whole\nthen wait after %v", 2*time.Second+t.upTo(time.Second))
	f.steps(t)
	// The simulator gives a healed cluster two minutes, which a patient producer may need more of.
	t.line("then end after %v", max(t.lasts+time.Second, u.timeout-time.Minute))
	return t.text.String()
}

// session is how long a silent broker keeps its leaderships.
func (u *subject) session() time.Duration {
	if u.zooKeepers > 0 {
		return 0 // the ensemble grants at most 20 ticks, which longFault matches
	}
	return min(u.loaded.Cluster.SessionTimeout, giveUp/4)
}

func (t *trial) layOut() {
	if t.zooKeepers > 0 {
		t.line("zookeeper servers=%d tick=2s", t.zooKeepers)
	}
	for node := 1; node <= t.nodes(); node++ {
		words := ""
		if node > t.Brokers {
			words = " roles=controller"
		} else if t.zooKeepers == 0 && (t.dedicated || !t.votes(node)) {
			words = " roles=broker"
		}
		if t.rackAware && node <= t.Brokers {
			words += fmt.Sprint(" rack=rack", t.rackOf(node)+1)
		}
		t.line("node %d%s", node, words)
	}
	for _, s := range t.settings {
		if !strings.ContainsAny(s.Value, " \t\r\n#") { // only a selector's class can, and no consumer here names a rack
			t.line("set %s=%s", s.Key, s.Value)
		}
	}
	t.line("topic orders partitions=%d factor=%d from=3s\nadmin every=1h", t.Brokers, t.Factor)
	t.line("producer every=200ms batches=3 bytes=40 acks=%s plain=%t retries=%d in-flight=%d codec=%s timeout=%v delivery=%v backoff=%v",
		t.acks, !t.idempotent, t.retries, t.inFlight, t.codec, t.timeout, t.delivery, t.backoff)
}

// votes spreads the voters among the brokers evenly, and so over the racks.
func (u *subject) votes(broker int) bool {
	return !u.dedicated && (broker-1)*u.voters%u.Brokers < u.voters
}

// victim takes the brokers in turn, so the controller is among them. Each leads a partition.
func (t *trial) victim() int { return int(t.seed%uint64(t.Brokers)) + 1 }

// strike waits for a broker to write a batch, and then for part of the time that replicating it takes.
func (t *trial) strike(broker int, step string) {
	t.line("then wait node %d on write file .log after %v\nthen %s for %v", broker, t.upTo(1500*time.Microsecond), step, t.lasts)
}

// fell is strike for a fault that stops a process. Few runs would hit the millisecond in which a batch is written
// and not yet copied, so in every second one the broker's replication stalls until it has written another.
func (t *trial) fell(broker int, step string) {
	if t.Brokers == 1 || t.seed%2 == 0 {
		t.strike(broker, step)
		return
	}
	t.line("then isolate node %d port broker resets 100 for 1m %s\nthen wait after 10ms", broker, stallNote)
	t.line("then wait node %d on write file .log after 30ms\nthen %s for %v\nthen heal node %[1]d", broker, step, t.lasts)
}

func (t *trial) crash() { t.fell(t.victim(), fmt.Sprint("crash node ", t.victim())) }
func (t *trial) pause() { t.fell(t.victim(), fmt.Sprint("pause node ", t.victim())) }

// partition cuts a broker off from the other nodes, from everyone, or from its followers alone.
func (t *trial) partition() {
	ways := []string{"black-hole node %d"}
	if t.Brokers > 1 {
		ways = []string{"isolate node %d", "black-hole node %d", "isolate node %d", "isolate node %d port broker", "black-hole node %d way out"}
	}
	t.strike(t.victim(), fmt.Sprintf(ways[(t.seed-1)%uint64(len(ways))], t.victim()))
}

func (t *trial) rack() {
	var nodes []string
	for node := 1; node <= t.nodes(); node++ {
		if t.rackOf(node) == t.rackOf(t.victim()) {
			nodes = append(nodes, strconv.Itoa(node))
		}
	}
	t.fell(t.victim(), "power-cut node "+strings.Join(nodes, ","))
}

// diskLoss spares the metadata of a quorum's only voter, without which no cluster comes back.
func (t *trial) diskLoss() (broker int, step string) {
	switch broker = t.victim(); {
	case t.voters != 1 || !t.votes(broker):
	case t.Brokers == 1:
		return broker, "lose-logs node 1"
	default:
		broker = broker%t.Brokers + 1
	}
	return broker, fmt.Sprint("wipe node ", broker)
}

func (t *trial) disk() { t.fell(t.diskLoss()) }

func (t *trial) powerCut() {
	t.lasts = blackout
	if t.strike(t.victim(), "power-cut all"); t.zooKeepers > 0 {
		t.line("then crash zookeeper for %v", blackout)
	}
}

// lag waits until a leader has given up on its followers, and has gone on without them if it may.
func (t *trial) lag(broker int, step string) {
	wait := min(t.loaded.Cluster.MaxLag*3/2, 10*time.Minute) + 3*time.Second
	t.line("then isolate node %d port broker for %v\nthen %s for %v after %[2]v", broker, wait, step, t.lasts)
}

func (t *trial) lagThenCrash() { t.lag(t.victim(), fmt.Sprint("crash node ", t.victim())) }

func (t *trial) lagThenDisk() {
	t.lasts = blackout
	t.lag(t.diskLoss())
}

// FindFaults returns those with the names, in their usual order. No names stand for all.
func FindFaults(names []string) ([]Fault, error) {
	var known []string
	for _, f := range Faults() {
		known = append(known, f.Name)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
		return nil, fmt.Errorf("--fault: %q is not one of %s", names[i], strings.Join(known, ", "))
	}
	return slices.DeleteFunc(Faults(), func(f Fault) bool { return len(names) > 0 && !slices.Contains(names, f.Name) }), nil
}
