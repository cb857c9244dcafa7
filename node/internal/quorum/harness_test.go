package quorum

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"odradek/disksim"
	"odradek/netsim"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	metadataDir = "/data/meta"
	walPath     = metadataDir + "/" + walName
)

// A world runs voters on simulated disks and streams, and checks Raft's promises
// after every step.
type world struct {
	t        *testing.T
	seed     uint64
	random   *rand.Rand
	now      env.Time
	agenda   []action // by time
	network  *netsim.Network
	syncTime time.Duration // the longest
	voters   []*voter
	cut      map[[2]string]bool // from one host to another

	leaders   map[uint64]uint64 // by term
	decisions []decision        // all that any voter has applied
	proposals map[string]metadata.Position
	cluster   string
	// mayHalt says that the test expects errors, and mayDiffer several clusters.
	mayHalt, mayDiffer bool
}

type action struct {
	at env.Time
	do func()
}

type decision struct {
	At   metadata.Position
	Text string
}

func newWorld(t *testing.T, seed uint64, size int, adjust ...func(*Options)) *world {
	w := &world{
		t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), syncTime: 4 * time.Millisecond,
		cut: map[[2]string]bool{}, leaders: map[uint64]uint64{}, proposals: map[string]metadata.Position{},
	}
	w.network = netsim.New(w, netsim.Options{Delay: time.Millisecond, BufferBytes: 4096, SplitPercent: 10})
	var list []Voter
	for node := range kafka.BrokerID(size) {
		list = append(list, Voter{Node: node, Address: fmt.Sprintf("host%d:9093", node)})
	}
	for _, listed := range list {
		o := Options{Dir: metadataDir, Node: listed.Node, Voters: slices.Clone(list)}
		for _, f := range adjust {
			f(&o)
		}
		w.add(o)
	}
	return w
}

func byAddressOnly(o *Options) {
	for i := range o.Voters {
		o.Voters[i].Node = kafka.NoBroker
	}
}

func (w *world) add(o Options) *voter {
	v := &voter{world: w, name: fmt.Sprint("host", len(w.voters)), options: o}
	v.host = w.network.AddHost(v.name, w.source())
	v.disk = w.newDisk()
	w.voters = append(w.voters, v)
	return v
}

func (w *world) source() *rand.PCG { return rand.NewPCG(w.random.Uint64(), 0) }

func (w *world) newDisk() *disksim.Disk {
	disk := disksim.New(w.source())
	if disk.MkdirAll("/data") != nil || disk.SyncNow("/") != nil {
		panic("an empty disk failed")
	}
	return disk
}

func (w *world) Now() env.Time { return w.now }
func (w *world) WallMs() int64 { return 1e12 + int64(w.now)/1e6 }

func (w *world) After(d time.Duration, do func()) {
	at := w.now.Add(d)
	i, _ := slices.BinarySearchFunc(w.agenda, at+1, func(a action, t env.Time) int { return cmp.Compare(a.at, t) })
	w.agenda = slices.Insert(w.agenda, i, action{at, do})
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))) }

func (w *world) fatalf(format string, args ...any) {
	w.t.Helper()
	for _, v := range w.voters {
		w.t.Logf("%s (halted: %v):\n%s", v.name, v.halted, strings.Join(v.log[max(0, len(v.log)-12):], "\n"))
	}
	w.t.Fatalf("seed %d at %v: %s", w.seed, time.Duration(w.now), fmt.Sprintf(format, args...))
}

// runUntil reports whether done became true within the limit.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	end := w.now.Add(limit)
	for !done() {
		if len(w.agenda) == 0 || w.agenda[0].at > end {
			w.now = end
			return false
		}
		next := w.agenda[0]
		w.agenda, w.now = w.agenda[1:], next.at
		next.do()
	}
	return true
}

func (w *world) run(d time.Duration) { w.runUntil(d, func() bool { return false }) }

func (w *world) await(what string, limit time.Duration, done func() bool) {
	w.t.Helper()
	if !w.runUntil(limit, done) {
		w.fatalf("not within %v: %s", limit, what)
	}
}

func (w *world) startAll() *world {
	for _, v := range w.voters {
		v.start()
	}
	return w
}

// leader returns the voter that may decide in the latest term, or nil.
func (w *world) leader() (leader *voter) {
	var latest uint64
	for _, v := range w.voters {
		if v.life != nil && !v.life.paused {
			if term, ok := v.life.Leadership(); ok && term > latest {
				leader, latest = v, term
			}
		}
	}
	return leader
}

func (w *world) awaitLeader(limit time.Duration) *voter {
	w.t.Helper()
	w.await("a leader", limit, func() bool { return w.leader() != nil })
	return w.leader()
}

func (w *world) followers() []*voter {
	return slices.DeleteFunc(slices.Clone(w.voters), func(v *voter) bool { return v == w.leader() })
}

// whole reports whether all voters run, have every decision, and agree that they are the members.
func (w *world) whole() bool {
	return w.leader() != nil && !slices.ContainsFunc(w.voters, func(v *voter) bool {
		return v.life == nil || len(v.life.decisions) != len(w.decisions) || len(v.life.members.GetLearners()) > 0 ||
			slices.ContainsFunc(w.voters, func(other *voter) bool { return other.life == nil || !v.life.votes(other.life.store.id) })
	})
}

// settle waits for a whole quorum, which must then commit a decision everywhere.
func (w *world) settle(limit time.Duration) *voter {
	w.t.Helper()
	w.await("a whole quorum", limit, w.whole)
	w.commit()
	w.await("a whole quorum", limit, w.whole)
	return w.leader()
}

func (w *world) commit() {
	w.t.Helper()
	text := w.awaitLeader(time.Second).propose()
	w.await("a commit", time.Second, func() bool { return len(w.decisions) > 0 && w.decisions[len(w.decisions)-1].Text == text })
}

func (w *world) isolate(v *voter) {
	for _, other := range w.voters {
		w.cut[[2]string{v.name, other.name}], w.cut[[2]string{other.name, v.name}] = true, true
	}
}

// A voter is a computer.
type voter struct {
	*world
	name    string
	options Options
	host    *netsim.Host
	disk    *disksim.Disk
	life    *life // nil while it is down
	halted  error
	log     []string
	syncs   int
	// doom, above zero, counts the disk calls until one kills the process.
	doom int
}

func (v *voter) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (v *voter) WithAttrs([]slog.Attr) slog.Handler               { return v }
func (v *voter) WithGroup(string) slog.Handler                    { return v }

func (v *voter) Handle(_ context.Context, r slog.Record) error {
	line := fmt.Sprint(time.Duration(v.now), " ", r.Message)
	r.Attrs(func(a slog.Attr) bool { line += " " + a.String(); return true })
	if v.log = append(v.log, line); r.Level >= slog.LevelError {
		v.fatalf("logged an error: %s", line)
	}
	return nil
}

func (v *voter) said(text string) bool {
	return slices.ContainsFunc(v.log, func(line string) bool { return strings.Contains(line, text) })
}

func (v *voter) start() {
	if v.life != nil {
		return
	}
	v.host.PowerOn()
	v.disk.Intercept = func(call disksim.Call) error {
		if call.Op == disksim.OpSync || call.Op == disksim.OpSyncNow {
			v.syncs++
		}
		if v.doom--; v.doom == 0 {
			return disksim.ErrCrash
		}
		return nil
	}
	l := &life{voter: v, timer: env.Never, jobs: map[*disksim.Job]bool{}}
	v.life, v.halted = l, nil
	sockets := v.host.Attach(l)
	l.step(func() (err error) {
		e := &env.Env{Clock: v.world, Random: v.source(), Network: sockets, Disk: v.disk, Memory: heap{}, Log: slog.New(v)}
		if l.Quorum, err = Open(e, v.options, l); err != nil {
			return err
		}
		listener, err := sockets.Listen(":9093")
		listener.Accept(func(_ *env.Env, conn env.Conn) env.Machine { return &inbound{life: l, conn: conn} })
		return err
	})
}

func (v *voter) kill() {
	v.life, v.doom = nil, 0
	v.host.Crash()
	v.disk.Crash()
}

func (v *voter) cutPower() {
	v.life, v.doom = nil, 0
	v.host.PowerCut()
	v.disk.PowerCut()
}

func (v *voter) wipe() {
	v.kill()
	v.disk = v.newDisk()
}

func (v *voter) pause(d time.Duration) {
	if l := v.life; l != nil && !l.paused {
		l.paused = true
		v.After(d, func() {
			held := l.held
			l.paused, l.held = false, nil
			v.random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
			for _, input := range held {
				l.step(input)
			}
		})
	}
}

func (v *voter) propose() string {
	l, text := v.life, fmt.Sprintf("decision %d %s", len(v.proposals), strings.Repeat("x", v.random.IntN(60)))
	l.step(func() (err error) {
		v.proposals[text], err = l.Propose([]byte(text))
		return err
	})
	return text
}

// A life is one process of a voter. It stands in for the controller's machine.
type life struct {
	*Quorum
	voter     *voter
	decisions []decision
	restores  int
	timer     env.Time
	jobs      map[*disksim.Job]bool
	paused    bool
	held      []func() error
}

func (l *life) Apply(at metadata.Position, text []byte) error {
	w, d := l.voter.world, decision{at, string(text)}
	if len(l.decisions) == len(w.decisions) {
		w.decisions = append(w.decisions, d)
	}
	if want := w.decisions[len(l.decisions)]; d != want || w.proposals[d.Text] != at {
		w.fatalf("%s applied %v, proposed at %d, where another applied %v", l.voter.name, d, w.proposals[d.Text], want)
	}
	l.decisions = append(l.decisions, d)
	return nil
}

func (l *life) Snapshot() ([]byte, error) { return json.Marshal(l.decisions) }

func (l *life) Restore(snapshot []byte) error {
	had := len(l.decisions)
	l.restores++
	err := json.Unmarshal(snapshot, &l.decisions)
	if w := l.voter.world; len(l.decisions) < had || !slices.Equal(l.decisions, w.decisions[:len(l.decisions)]) {
		w.fatalf("%s restored %v over %d decisions", l.voter.name, l.decisions, had)
	}
	return err
}

// step is one run of the machine.
func (l *life) step(input func() error) {
	v := l.voter
	if v.life != l {
		return
	}
	if l.paused {
		l.held = append(l.held, input)
		return
	}
	defer func() {
		switch cause := recover(); {
		case cause == nil:
		case cause != any(disksim.ErrCrash):
			panic(cause)
		case v.random.IntN(2) == 0:
			v.kill()
		default:
			v.cutPower()
		}
	}()
	if v.halted = input(); v.halted == nil {
		v.halted = l.Advance()
	}
	if v.halted != nil {
		if v.kill(); !v.mayHalt {
			v.fatalf("%s halted: %v", v.name, v.halted)
		}
		return
	}
	l.judge()
	l.schedule()
}

func (l *life) judge() {
	w, seen := l.voter.world, l.View()
	if id := l.ClusterID(); id != "" {
		if w.cluster = cmp.Or(w.cluster, id); w.cluster != id && !w.mayDiffer {
			w.fatalf("two clusters: %s and %s", w.cluster, id)
		}
	}
	if seen.Leader != 0 && !w.mayDiffer {
		if w.leaders[seen.Term] = cmp.Or(w.leaders[seen.Term], seen.Leader); w.leaders[seen.Term] != seen.Leader {
			w.fatalf("two leaders in term %d", seen.Term)
		}
	}
	if seen.Snapshot > seen.Commit || seen.Commit > seen.Last {
		w.fatalf("%s shows %+v", l.voter.name, seen)
	}
}

func (l *life) schedule() {
	w := l.voter.world
	for _, job := range l.voter.disk.Pending() {
		if !l.jobs[job] {
			l.jobs[job] = true
			w.After(w.upTo(w.syncTime), func() {
				if event, ok := job.Finish(); ok {
					l.Notify(event)
				}
			})
		}
	}
	if at := l.Deadline(); at < l.timer {
		l.timer = at
		w.After(max(time.Microsecond, at.Sub(w.now)), func() {
			if l.timer == at {
				l.timer = env.Never
				l.Notify(env.Event{Kind: env.Timer})
			}
		})
	}
}

func (*life) Running() bool { return true }

func (l *life) Notify(event env.Event) {
	l.voter.After(0, func() { l.step(func() error { return l.Step(&event) }) })
}

func (l *life) Serve(_ string, program env.Program) *netsim.Sockets {
	return l.voter.host.Attach(program(nil).(*inbound))
}

// An inbound is an accepted connection. Across a cut it loses whole requests.
type inbound struct {
	env.Machine
	netsim.Owner
	life  *life
	conn  env.Conn
	bytes []byte
}

func (*inbound) Running() bool { return true }

func (in *inbound) Notify(env.Event) { in.life.voter.After(0, func() { in.life.step(in.read) }) }

func (in *inbound) read() error {
	const headerBytes = 4 + 2 + 2 + 4 + 2 + len("odradek")
	var chunk [4096]byte
	n, err := in.conn.Read(chunk[:])
	for ; n > 0; n, err = in.conn.Read(chunk[:]) {
		in.bytes = append(in.bytes, chunk[:n]...)
	}
	v := in.life.voter
	from, _, _ := strings.Cut(in.conn.Remote(), ":")
	for len(in.bytes) >= 4 && len(in.bytes) >= 4+int(binary.BigEndian.Uint32(in.bytes)) {
		frame := in.bytes[:4+binary.BigEndian.Uint32(in.bytes)]
		if in.bytes = in.bytes[len(frame):]; v.cut[[2]string{from, v.name}] {
			continue
		}
		reply, refusal := in.life.Receive(peer.Key(binary.BigEndian.Uint16(frame[4:])), frame[headerBytes:])
		if refusal != nil {
			v.fatalf("%s refused %s: %v", v.name, from, refusal)
		}
		if reply != nil {
			in.conn.Send(env.Span{Bytes: slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(4+len(reply))), frame[8:12], reply)})
		}
	}
	if err != nil {
		in.conn.Close()
	}
	return nil
}

type heap struct{ env.Memory }

func (heap) Buffer(size int) env.Buffer { return make(buffer, size) }

type buffer []byte

func (b buffer) Bytes() []byte { return b }
func (buffer) Retain()         {}
func (buffer) Release()        {}
