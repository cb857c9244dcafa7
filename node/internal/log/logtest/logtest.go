package logtest

import (
	"bytes"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/record"
)

// World is an [env.Env] whose insides a test can reach.
type World struct {
	Env         env.Env
	Elapsed     time.Duration
	Logged      bytes.Buffer
	HeldBuffers int

	free    []*buffer
	scratch env.Scratch
}

// NewWorld returns a world around a disk.
func NewWorld(disk env.Disk) *World {
	w := new(World)
	w.Env = env.Env{Clock: w, Random: rand.NewPCG(1, 2), Disk: disk, Memory: w, Log: slog.New(slog.NewTextHandler(&w.Logged, nil))}
	return w
}

// Now implements [env.Clock].
func (w *World) Now() env.Time { return env.Time(w.Elapsed) }

// WallMs implements [env.Clock].
func (w *World) WallMs() int64 { return w.Elapsed.Milliseconds() }

// Buffer implements [env.Memory].
func (w *World) Buffer(size int) env.Buffer {
	if len(w.free) == 0 {
		w.free = append(w.free, &buffer{world: w})
	}
	b := w.free[len(w.free)-1]
	w.free = w.free[:len(w.free)-1]
	if cap(b.bytes) < size {
		b.bytes = make([]byte, size)
	}
	b.bytes = b.bytes[:size]
	b.Retain()
	return b
}

// TakeScratch implements [env.Memory].
func (w *World) TakeScratch() (scratch env.Scratch) {
	scratch, w.scratch = w.scratch, nil
	return scratch
}

// PutScratch implements [env.Memory].
func (w *World) PutScratch(scratch env.Scratch) {
	scratch.Trim()
	w.scratch = scratch
}

type buffer struct {
	world *World
	bytes []byte
	holds int
}

func (b *buffer) Bytes() []byte { return b.bytes }

func (b *buffer) Retain() {
	b.holds++
	b.world.HeldBuffers++
}

func (b *buffer) Release() {
	b.world.HeldBuffers--
	if b.holds--; b.holds == 0 {
		clear(b.bytes)
		b.world.free = append(b.world.free, b)
	}
}

// Settings returns Kafka's defaults for what storage reads.
func Settings() *config.Topic {
	return &config.Topic{
		FlushMessages:      math.MaxInt64,
		FlushMs:            math.MaxInt64,
		SegmentBytes:       1 << 30,
		SegmentMs:          7 * 24 * 60 * 60 * 1000,
		SegmentIndexBytes:  10 << 20,
		IndexIntervalBytes: 4096,
	}
}

// Batch returns an uncompressed batch with one record of valueBytes for each timestamp.
func Batch(valueBytes int, timestamps ...int64) record.Batch {
	var builder record.Builder
	for _, timestamp := range timestamps {
		builder.Add(record.Record{Timestamp: timestamp, Value: bytes.Repeat([]byte{'a' + byte(timestamp&15)}, valueBytes)})
	}
	b, _ := builder.Build(nil, record.None) // only a compressor can fail
	return b
}
