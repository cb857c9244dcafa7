package cleaner_test

import (
	"math"
	"math/rand/v2"
	"time"

	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/cleaner"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
	"odradek/node/internal/replica"
)

const (
	dir            = "/data/orders-0"
	partitionToken = 1
)

// A node is a partition, and a cleaner whose jobs it handles as a shard does.
type node struct {
	env.Mail
	t        rapid.TB
	disk     *disksim.Disk
	world    *logtest.World
	settings *config.Topic
	server   *config.Server

	*replica.Partition
	machine    *cleaner.Machine
	job        *cleaner.Job
	here       bool
	replicated kafka.Offset
	collide    bool
}

func compacted() *config.Topic {
	s := logtest.Settings()
	s.Compact, s.SegmentBytes, s.IndexIntervalBytes = true, 600, 100
	s.RetentionMs, s.RetentionBytes, s.MaxCompactionLagMs, s.DeleteRetentionMs = -1, -1, math.MaxInt64, 100
	return s
}

func newNode(t rapid.TB, seed uint64, settings *config.Topic, cleanup config.Cleanup) *node {
	cleanup.BytesPerSecond = math.MaxInt64
	n := &node{t: t, disk: disksim.New(rand.NewPCG(seed, 2)), settings: settings, server: &config.Server{LogDirs: []string{"/data"}, Cleanup: cleanup}}
	n.world = logtest.NewWorld(n.disk)
	n.world.Env.Mail = n
	n.ok(n.disk.MkdirAll("/data"))
	n.ok(n.disk.SyncNow("/"))
	n.start()
	return n
}

func (n *node) ok(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatalf("%v\n%s", err, &n.world.Logged)
	}
}

func (n *node) start() {
	p, err := replica.Open(replica.Options{Env: &n.world.Env, Dir: dir, TopicID: kafka.UUID{1}, Settings: n.settings, ProducerExpiration: time.Hour})
	for done := false; !done && err == nil; {
		done, err = p.Recover()
	}
	n.ok(err)
	n.Partition, n.job, n.here, n.replicated, n.machine = p, nil, false, 0, cleaner.NewMachine(&n.world.Env, n.server)
	n.machine.Step(&env.Event{Kind: env.Start})
}

// Send implements env.Mail.
func (n *node) Send(env.Address, env.Message) { n.here = true }

func (n *node) beginPass() {
	if n.job == nil {
		job, err := n.Clean(n.replicated)
		if n.ok(err); n.collide {
			job.Collide()
		}
		n.job = job
		n.machine.Step(&env.Event{Kind: env.Mailed, Message: job})
	}
}

// step does the next thing that there is to do, and returns a job that has ended.
func (n *node) step() (ended *cleaner.Job) {
	defer n.startSync()
	if n.here {
		outcome, err := n.job.Deliver(n.replicated)
		switch n.ok(err); outcome {
		case cleaner.Continue:
			n.here = false
			n.machine.Step(&env.Event{Kind: env.Mailed, Message: n.job})
			return nil
		case cleaner.Ended:
			ended, n.job, n.here = n.job, nil, false
			return ended
		case cleaner.Wait:
		}
	}
	if n.machine.Deadline() != env.Never {
		n.machine.Step(&env.Event{Kind: env.Timer})
	} else {
		n.finishSyncs()
	}
	return nil
}

func (n *node) startSync() {
	paths, err := n.NextSync()
	if n.ok(err); paths != nil {
		n.disk.Sync(partitionToken, paths...)
	}
}

func (n *node) finishSyncs() {
	for _, event := range n.disk.Settle() {
		if event.Token == partitionToken {
			n.ok(n.Synced(event.Err))
		} else {
			n.machine.Step(&event)
		}
	}
}

func (n *node) settle() {
	for n.startSync(); len(n.disk.Pending()) > 0; n.startSync() {
		n.finishSyncs()
	}
}

// pass runs a job to its end.
func (n *node) pass() *cleaner.Job {
	n.beginPass()
	for range 1_000_000 {
		if job := n.step(); job != nil {
			n.settle()
			return job
		}
	}
	n.t.Fatal("the pass does not end")
	return nil
}

// An entry is a record. A tombstone has no value.
type entry struct {
	Offset     kafka.Offset
	Timestamp  int64
	Key, Value string
}

func (n *node) build(codec record.Codec, entries ...entry) record.Batch {
	var builder record.Builder
	for _, e := range entries {
		r := record.Record{Timestamp: e.Timestamp, Key: []byte(e.Key), Headers: []record.Header{{Key: "of", Value: []byte(e.Key)}}}
		if e.Value != "" {
			r.Value = []byte(e.Value)
		}
		builder.Add(r)
	}
	codecs := record.BorrowCodecs(n.world)
	defer n.world.PutScratch(codecs)
	b, err := builder.Build(codecs, codec)
	n.ok(err)
	return b
}

func (n *node) fetch(offset kafka.Offset, maxBytes int64) []byte {
	slice, err := n.ReadAll(offset, maxBytes)
	n.ok(err)
	return n.drain(slice)
}

func (n *node) drain(slice replica.Slice) []byte {
	defer slice.Range.Release()
	data := make([]byte, slice.Range.Size)
	if len(data) > 0 {
		_, err := slice.Range.Pin.ReadAt(data, slice.Range.Position)
		n.ok(err)
	}
	return data
}

// entries reads the log as a consumer does, from an offset on.
func (n *node) entries(from kafka.Offset) (entries []entry) {
	for offset := from; offset < n.EndOffset(); {
		before := offset
		for b := range record.Batches(n.fetch(offset, 300)) {
			entries, offset = n.appendEntries(entries, b, from), b.LastOffset()+1
		}
		if offset <= before {
			n.t.Fatalf("a fetch at %d leads to %d", before, offset)
		}
	}
	return entries
}

func (n *node) appendEntries(entries []entry, b record.Batch, from kafka.Offset) []entry {
	if n.ok(b.CheckCRC()); b.Control() {
		return entries
	}
	codecs := record.BorrowCodecs(n.world)
	defer n.world.PutScratch(codecs)
	for r, err := range codecs.Records(b) {
		if n.ok(err); len(r.Headers) != 1 || string(r.Headers[0].Value) != string(r.Key) {
			n.t.Fatalf("the record at %d has the headers %v", r.Offset, r.Headers)
		}
		if r.Offset >= from {
			entries = append(entries, entry{r.Offset, r.Timestamp, string(r.Key), string(r.Value)})
		}
	}
	return entries
}

func (*node) Posted() env.Message { return nil }
