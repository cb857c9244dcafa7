package replica

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
)

const (
	dir          = "/data/orders-0"
	firstSegment = dir + "/00000000000000000000.log"
)

func ok(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codeOf(err error) kafka.Code {
	if err == nil {
		return kafka.None
	}
	return kafka.AsError(err, kafka.StorageError).Code
}

func open(world *logtest.World, settings *config.Topic) (*Partition, error) {
	p, err := Open(Options{Env: &world.Env, Dir: dir, TopicID: kafka.UUID{1}, Settings: settings, ProducerExpiration: time.Hour})
	for done := false; !done && err == nil; {
		done, err = p.Recover()
	}
	return p, err
}

func start(t rapid.TB, world *logtest.World, settings *config.Topic, epoch kafka.LeaderEpoch) *Partition {
	p, err := open(world, settings)
	ok(t, err)
	p.Lead(epoch, settings)
	ok(t, p.Commit(p.Flushed()))
	return p
}

// A shard drives one partition as the broker does.
type shard struct {
	*Partition
	t     *testing.T
	disk  *disksim.Disk
	world *logtest.World
}

func newShard(t *testing.T, settings *config.Topic) *shard {
	return newShardOn(t, disksim.New(rand.NewPCG(1, 2)), settings)
}

func newShardOn(t *testing.T, disk *disksim.Disk, settings *config.Topic) *shard {
	ok(t, disk.MkdirAll("/data"))
	ok(t, disk.SyncNow("/"))
	world := logtest.NewWorld(disk)
	return &shard{start(t, world, settings, 0), t, disk, world}
}

func (s *shard) produce(batches int) (syncing []string) {
	for range batches {
		_, err := s.Append(logtest.Batch(1, 0))
		ok(s.t, err)
	}
	ok(s.t, s.Write())
	return s.startSync()
}

func (s *shard) startSync() []string {
	ok(s.t, s.Commit(s.Flushed()))
	paths, err := s.NextSync()
	ok(s.t, err)
	if paths != nil {
		s.disk.Sync(0, paths...)
	}
	return slices.Clone(paths)
}

func (s *shard) finishSync() (next []string) {
	ok(s.t, s.Synced(s.disk.Settle()[0].Err))
	return s.startSync()
}

func flushing(messages, ms int64) *config.Topic {
	settings := logtest.Settings()
	settings.FlushMessages, settings.FlushMs = messages, ms
	return settings
}

func TestAppendsThatArriveDuringASyncShareTheNext(t *testing.T) {
	type step struct {
		Syncing       []string
		HighWatermark kafka.Offset
	}
	s := newShard(t, flushing(1, math.MaxInt64))
	after := func(syncing []string) step { return step{syncing, s.HighWatermark()} }
	got := []step{after(s.produce(1)), after(s.produce(2)), after(s.produce(3)), after(s.finishSync()), after(s.finishSync())}
	want := []step{
		{[]string{dir, firstSegment, dir + "/partition.metadata", "/data"}, 0},
		{nil, 0},
		{nil, 0},
		{[]string{firstSegment}, 1},
		{nil, 6},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFlushMsCountsFromTheOldestUnsyncedWrite(t *testing.T) {
	s := newShard(t, flushing(math.MaxInt64, 1000))
	var got []env.Time
	at := func(elapsed time.Duration, step func() []string, wantSync bool) {
		t.Helper()
		s.world.Elapsed = elapsed
		if syncing := step(); (syncing != nil) != wantSync {
			t.Errorf("at %s: syncing %v", elapsed, syncing)
		}
		got = append(got, s.Deadline())
	}
	produce := func() []string { return s.produce(1) }
	at(0, s.startSync, false)
	at(5*time.Second, produce, false)
	at(5500*time.Millisecond, produce, false)
	at(6*time.Second, s.startSync, true)
	at(7*time.Second, produce, false)
	at(7500*time.Millisecond, s.finishSync, false)
	at(8*time.Second, s.startSync, true)
	at(9*time.Second, s.finishSync, false)
	if diff := cmp.Diff([]env.Time{env.Never, 6e9, 6e9, env.Never, env.Never, 8e9, env.Never, env.Never}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFlippedBitInAnAcknowledgedRecordIsNotCutAway(t *testing.T) {
	s := newShard(t, flushing(1, math.MaxInt64))
	s.produce(3)
	s.finishSync()
	s.disk.Crash()
	ok(t, s.disk.FlipBit(firstSegment, 8*200))
	_, err := open(s.world, s.settings)
	if _, damage := errors.AsType[*log.DamageError](err); !damage || !strings.Contains(err.Error(), firstSegment+" is damaged at position 138") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedSyncAcknowledgesNothing(t *testing.T) {
	s := newShard(t, flushing(1, math.MaxInt64))
	s.produce(1)
	if err := s.Synced(disksim.ErrFull); !errors.Is(err, disksim.ErrFull) || s.Flushed() != 0 {
		t.Errorf("got %v and %d records flushed", err, s.Flushed())
	}
}

func TestProducerRules(t *testing.T) {
	const refused = -1
	type send struct {
		id       kafka.ProducerID
		epoch    kafka.ProducerEpoch
		sequence int32
		records  int
		code     kafka.Code
		offset   kafka.Offset
	}
	outOfOrder := kafka.OutOfOrderSequenceNumber
	tests := map[string][]send{
		"a never-written log takes only sequence 0": {{1, 0, 2, 2, outOfOrder, refused}, {1, 0, 0, 2, 0, 0}, {1, 0, 2, 2, 0, 2}},
		"an unknown producer starts anywhere later": {{1, 0, 0, 1, 0, 0}, {2, 3, 77, 1, 0, 1}},
		"a gap is refused":                          {{1, 0, 0, 1, 0, 0}, {1, 0, 2, 1, outOfOrder, refused}},
		"an overlap is no duplicate":                {{1, 0, 0, 2, 0, 0}, {1, 0, 0, 3, outOfOrder, refused}, {1, 0, 1, 1, outOfOrder, refused}},
		"a new epoch starts at 0 and fences the old": {
			{1, 0, 0, 1, 0, 0}, {1, 1, 1, 1, outOfOrder, refused}, {1, 1, 0, 1, 0, 1}, {1, 1, 0, 1, 0, 1},
			{1, 0, 0, 1, kafka.InvalidProducerEpoch, refused},
		},
		"sequences wrap between batches": {{-1, -1, -1, 1, 0, 0}, {1, 0, math.MaxInt32, 1, 0, 1}, {1, 0, 0, 1, 0, 2}},
		"sequences wrap within a batch":  {{-1, -1, -1, 1, 0, 0}, {1, 0, math.MaxInt32, 3, 0, 1}, {1, 0, 2, 1, 0, 4}, {1, 0, math.MaxInt32, 3, 0, 1}},
	}
	between := map[string]func(*shard){
		"running": func(*shard) {},
		"stopped": func(s *shard) {
			ok(s.t, s.Close())
			s.Partition = start(s.t, s.world, s.settings, 0)
		},
		"crashed": func(s *shard) {
			ok(s.t, s.Write())
			s.disk.Crash()
			s.Partition = start(s.t, s.world, s.settings, 0)
		},
	}
	for name, sends := range tests {
		for mode, interrupt := range between {
			s := newShard(t, logtest.Settings())
			for i, send := range sends {
				b := logtest.Batch(1, make([]int64, send.records)...)
				b.SetProducer(send.id, send.epoch, send.sequence)
				if got, err := s.Append(b); codeOf(err) != send.code || err == nil && got.BaseOffset != send.offset {
					t.Errorf("%s, %s: batch %d gave %v and %v", name, mode, i, got, err)
				}
				interrupt(s)
			}
		}
	}
}

func TestAProducerThatTheEmptyLogRefusedMustStillStartAtZero(t *testing.T) {
	s := newShard(t, logtest.Settings())
	send := func(id kafka.ProducerID, sequence int32) kafka.Code {
		b := logtest.Batch(1, 0)
		b.SetProducer(id, 0, sequence)
		_, err := s.Append(b)
		return codeOf(err)
	}
	got := []kafka.Code{send(1, 7), send(2, 0), send(1, 8), send(1, 0), send(3, 8)}
	refused := kafka.OutOfOrderSequenceNumber
	if want := []kafka.Code{refused, kafka.None, refused, kafka.None, kafka.None}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADuplicateGetsTheFirstLogAppendTime(t *testing.T) {
	settings := logtest.Settings()
	settings.LogAppendTime, settings.MaxMessageBytes = true, 1000
	s := newShard(t, settings)
	for _, wallMs := range []int64{1000, 2000} {
		sent := logtest.Batch(1, 5)
		sent.SetProducer(1, 0, 0)
		b, refusal := new(record.Codecs).Admit(sent, settings, 9, wallMs)
		if refusal != nil {
			t.Fatal(refusal)
		}
		if got, err := s.Append(b); got != (Appended{0, 1, 1000}) || err != nil {
			t.Errorf("at %d: got %v and %v", wallMs, got, err)
		}
	}
}

func TestOnlyIdleProducersExpire(t *testing.T) {
	s := newShard(t, logtest.Settings())
	for id := range kafka.ProducerID(2) {
		b := logtest.Batch(1, 0)
		b.SetProducer(id, 0, 0)
		_, err := s.Append(b)
		ok(t, err)
		s.world.Elapsed += 40 * time.Minute
	}
	s.Checkpoint()
	if diff := cmp.Diff([]kafka.ProducerID{1}, s.producers.ids()); diff != "" {
		t.Error(diff)
	}
}

// quietDisk has files that forget what is written and cost nothing.
type quietDisk struct{ env.Disk }

type quietFile struct{ env.File }

func (d quietDisk) Create(path string) (env.File, error) {
	file, err := d.Disk.Create(path)
	return quietFile{file}, err
}

func (quietFile) WriteAt(int64, ...[]byte) error { return nil }
func (f quietFile) Pin() (env.Pin, error)        { return quietPin{}, nil }

type quietPin struct{ env.Pin }

func TestSteadyProduceAndFetchAllocateNothing(t *testing.T) {
	p := start(t, logtest.NewWorld(quietDisk{disksim.New(rand.NewPCG(1, 2))}), flushing(1, math.MaxInt64), 0)
	b, sequence := logtest.Batch(100, 0), int32(0)
	round := func() {
		b.SetProducer(1, 0, sequence)
		sequence++
		appended, errAppend := p.Append(b)
		errWrite := p.Write()
		_, errNext := p.NextSync()
		errSynced := errors.Join(p.Synced(nil), p.Commit(p.Flushed()))
		slice, errRead := p.Read(appended.BaseOffset, 1<<20)
		if err := errors.Join(errAppend, errWrite, errNext, errSynced, errRead); err != nil || slice.Range.Size != b.Size() {
			t.Fatalf("got %v and %v", slice, err)
		}
	}
	if allocations := testing.AllocsPerRun(10_000, round); allocations != 0 {
		t.Errorf("a round allocates %v times", allocations)
	}
}
