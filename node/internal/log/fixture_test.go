package log

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
	"odradek/node/internal/wholefile"
)

const dir = "/data/orders-0"

func topicID() kafka.UUID { return kafka.UUID{1, 2, 3} }

// A fixture is a log on a simulated disk.
type fixture struct {
	*Log
	t        testing.TB
	disk     *disksim.Disk
	world    *logtest.World
	topic    *config.Topic
	calls    []disksim.Call
	replayed int
	epoch    kafka.LeaderEpoch
}

func newFixture(t testing.TB, configure func(*config.Topic)) *fixture {
	f := &fixture{t: t, disk: disksim.New(rand.NewPCG(1, 2)), topic: logtest.Settings()}
	f.world = logtest.NewWorld(f.disk)
	f.disk.Intercept = func(call disksim.Call) error {
		f.calls = append(f.calls, call)
		return nil
	}
	if configure != nil {
		configure(f.topic)
	}
	f.ok(f.disk.MkdirAll("/data"))
	f.ok(f.disk.SyncNow("/"))
	f.ok(f.restart())
	return f
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// restart kills the process, and recovers in the next epoch.
func (f *fixture) restart() (err error) {
	f.disk.Crash()
	f.calls, f.replayed = nil, 0
	if f.Log, _, err = Open(Options{Env: &f.world.Env, Dir: dir, TopicID: topicID(), Settings: f.topic}); err != nil {
		return err
	}
	for done := false; !done; {
		if done, err = f.Recover(func(record.Batch) { f.replayed++ }); err != nil {
			return err
		}
	}
	f.epoch++
	f.BeginEpoch(f.epoch)
	return nil
}

// batchBytes is the size of each batch of fill.
const batchBytes = 100

// fill writes batches of one record, whose timestamp is ten times its offset.
func (f *fixture) fill(batches int) {
	f.t.Helper()
	for range batches {
		f.ok(f.Append(logtest.Batch(32, 10*int64(f.EndOffset()))))
	}
	f.ok(f.Write())
}

// readBase returns the base offset of the first batch that a fetch gets.
func (f *fixture) readBase(offset kafka.Offset) (kafka.Offset, error) {
	slice, err := f.Read(offset, 0, f.Written())
	if err != nil {
		return 0, err
	}
	defer slice.Range.Release()
	b := make(record.Batch, record.HeaderBytes)
	_, err = slice.Range.Pin.ReadAt(b, slice.Range.Position)
	return b.BaseOffset(), err
}

// edit replaces a file's content behind the log's back. Nil removes the file.
func (f *fixture) edit(name string, change func([]byte) []byte) {
	f.t.Helper()
	f.disk.Crash()
	if data := change(f.file(name)); data != nil {
		f.ok(wholefile.Write(f.disk, dir+"/"+name, data))
	} else {
		f.ok(f.disk.Remove(dir + "/" + name))
	}
}

func (f *fixture) file(name string) []byte { return f.disk.Files()[dir+"/"+name] }

func (f *fixture) bases() (bases []kafka.Offset) {
	entries, err := f.disk.List(dir)
	f.ok(err)
	for _, entry := range entries {
		if base, suffix, ok := parseFileName(entry.Name); ok && suffix == DataSuffix {
			bases = append(bases, base)
		}
	}
	return bases
}

// callsOf returns the names of the files that calls of these kinds went to.
func (f *fixture) callsOf(ops ...disksim.Op) (names []string) {
	for _, call := range f.calls {
		if slices.Contains(ops, call.Op) {
			names = append(names, strings.TrimLeft(path.Base(call.Path), "0"))
		}
	}
	return names
}

func name(base kafka.Offset, suffix string) string { return segmentStem(base) + suffix }

func remove([]byte) []byte { return nil }

func cutTo(size int) func([]byte) []byte { return func(data []byte) []byte { return data[:size] } }

func flip(position int) func([]byte) []byte {
	return func(data []byte) []byte {
		data[position] ^= 1
		return data
	}
}
