package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

const (
	now            = 1_800_000_000_000
	produceVersion = 9
)

func defaults() *config.Topic {
	return &config.Topic{
		Compression: config.CompressionProducer, GzipLevel: -1, LZ4Level: 9, ZstdLevel: 3,
		MaxMessageBytes: 1_048_588, MaxDecompressedMessageBytes: math.MaxInt32 - 8, SegmentBytes: 1 << 30,
		TimestampBeforeMaxMs: math.MaxInt64, TimestampAfterMaxMs: 3_600_000,
	}
}

// encoded is a record whose fields are these varints, behind its attributes.
func encoded(fields ...int64) []byte {
	body := []byte{0}
	for _, field := range fields {
		body = binary.AppendVarint(body, field)
	}
	return append(binary.AppendVarint(nil, int64(len(body))), body...)
}

// withBody is a sound header for count records around any bytes.
func withBody(c *Codecs, codec Codec, count int32, body ...[]byte) Batch {
	builder := Builder{body: slices.Concat(body...), count: count, baseTimestamp: now, maxTimestamp: now}
	return must(builder.Build(c, codec))
}

func patched(b Batch, patch func(Batch)) Batch {
	patch(b)
	b.seal()
	return b
}

type admission struct {
	name      string
	data      []byte
	configure func(*config.Topic)
	version   int16
	want      kafka.Code
	records   []int32
}

func admissions(c *Codecs, wallMs int64) []admission {
	at := func(ms int64) Record { return Record{Timestamp: wallMs + ms, Key: []byte("k"), Value: []byte("v")} }
	good := func() Batch { return build(c, None, at(0), at(1)) }
	flagged := func(flag byte) Batch { return patched(good(), func(b Batch) { b.setFlags(flag, flag) }) }
	withByte := func(at int, value byte) Batch {
		b := good()
		b[at] = value
		return b
	}
	sized := func(codec Codec, size int) Batch {
		return build(c, codec, Record{Timestamp: wallMs, Value: make([]byte, size)}, at(0))
	}
	plain := encoded(0, 0, -1, -1, 0)
	compact := func(s *config.Topic) { s.Compact = true }
	appendTime := func(s *config.Topic) { s.LogAppendTime = true }
	smallRecords := func(s *config.Topic) { s.MaxDecompressedMessageBytes = 1000 }
	return []admission{
		{name: "a sound batch", data: good()},
		{name: "no bytes", want: kafka.InvalidRecord},
		{name: "half a batch", data: good()[:70], want: kafka.InvalidRecord},
		{name: "two batches", data: append(good(), good()...), want: kafka.InvalidRecord},
		{name: "a batch and a half", data: append(good(), good()[:40]...)},
		{name: "a batch and zeros", data: append(good(), make([]byte, 20)...), want: kafka.CorruptMessage},
		{name: "a negative length", data: withByte(lengthAt, 0xff), want: kafka.CorruptMessage},
		{name: "less than a header", data: withByte(lengthAt+3, 30)[:42], want: kafka.CorruptMessage},
		{name: "magic 1", data: withByte(magicAt, 1), want: kafka.InvalidRecord},
		{name: "magic 3", data: withByte(magicAt, 3), want: kafka.CorruptMessage},
		{name: "a wrong CRC", data: withByte(HeaderBytes+5, 'x'), want: kafka.CorruptMessage},
		{name: "a base offset", data: withByte(baseOffsetAt+7, 1), want: kafka.InvalidRecord},
		{name: "a leader epoch", data: withByte(leaderEpochAt, 1)},
		{name: "a control batch", data: flagged(controlFlag), want: kafka.InvalidRecord},
		{name: "an unknown codec", data: flagged(codecMask), want: kafka.InvalidRecord},
		{name: "plain records called gzip", data: flagged(byte(Gzip)), want: kafka.InvalidRecord},
		{name: "a producer without a sequence", data: patched(good(), func(b Batch) { b.SetProducer(1, 0, -1) }), want: kafka.InvalidRecord},
		{name: "zstd before version 7", data: build(c, Zstd, at(0)), version: 6, want: kafka.UnsupportedCompressionType},
		{name: "zstd at version 7", data: build(c, Zstd, at(0)), version: 7},

		{name: "no records", data: withBody(c, None, 0), want: kafka.InvalidRecord},
		{name: "a last offset against the count", data: patched(good(), func(b Batch) { b.putInt32(lastOffsetDeltaAt, 5) }), want: kafka.InvalidRecord},
		{name: "fewer records than stated", data: withBody(c, LZ4, 2, plain), want: kafka.InvalidRecord},
		{name: "more records than stated", data: withBody(c, None, 1, plain, plain), want: kafka.InvalidRecord},
		{name: "repeated offsets", data: withBody(c, None, 2, plain, plain)},
		{name: "repeated offsets, compressed", data: withBody(c, Gzip, 2, plain, plain)},
		{name: "a value past its record", data: withBody(c, None, 1, encoded(0, 0, -1, 9, 0)), want: kafka.InvalidRecord},
		{name: "bytes behind the headers", data: withBody(c, None, 1, encoded(0, 0, -1, -1, 0, 0)), want: kafka.InvalidRecord},
		{name: "a negative count of headers", data: withBody(c, None, 1, encoded(0, 0, -1, -1, -1)), want: kafka.InvalidRecord},
		{name: "billions of headers", data: withBody(c, None, 1, encoded(0, 0, -1, -1, math.MaxInt32)), want: kafka.InvalidRecord},
		{name: "a null header key", data: withBody(c, None, 1, encoded(0, 0, -1, -1, 1, -1, -1)), want: kafka.InvalidRecord},
		{name: "an overlong varint", data: withBody(c, None, 1, encoded(0, 1<<40, -1, -1, 0)), want: kafka.InvalidRecord},

		{name: "no key on a compacted topic", data: build(c, Snappy, at(0), Record{}, Record{Key: []byte{}}, Record{}), configure: compact, want: kafka.InvalidRecord, records: []int32{1, 3}},
		{name: "a timestamp too far ahead", data: build(c, None, at(0), at(4_000_000)), want: kafka.InvalidTimestamp, records: []int32{1}},
		{name: "a timestamp too far back", data: build(c, None, at(-900_000), Record{Timestamp: -1}), configure: func(s *config.Topic) { s.TimestampBeforeMaxMs = 600_000 }, want: kafka.InvalidTimestamp, records: []int32{0}},
		{name: "both faults", data: build(c, None, at(4_000_000), Record{}), configure: compact, want: kafka.InvalidTimestamp, records: []int32{0, 1}},
		{name: "any timestamp under LogAppendTime", data: build(c, None, at(4_000_000)), configure: appendTime},
		{name: "LogAppendTime claimed under CreateTime", data: flagged(logAppendTimeFlag)},
		{name: "LogAppendTime claimed under LogAppendTime", data: flagged(logAppendTimeFlag), configure: appendTime, want: kafka.InvalidTimestamp, records: []int32{0, 1}},

		{name: "over max.message.bytes", data: sized(None, 1_100_000), want: kafka.MessageTooLarge},
		{name: "over it once uncompressed", data: sized(Gzip, 1_100_000), configure: func(s *config.Topic) { s.Compression = config.CompressionNone }, want: kafka.MessageTooLarge},
		{name: "over segment.bytes", data: sized(None, 1_048_500), configure: func(s *config.Topic) { s.SegmentBytes = 1 << 20 }, want: kafka.RecordListTooLarge},
		{name: "a record at its decompressed limit", data: sized(LZ4, 993), configure: smallRecords},
		{name: "a record over it", data: sized(LZ4, 994), configure: smallRecords, want: kafka.InvalidRecord},
		{name: "a record far over it", data: sized(Zstd, 5_000_000), configure: smallRecords, want: kafka.InvalidRecord},
		{name: "an uncompressed record over it", data: sized(None, 5000), configure: smallRecords},
	}
}

func (a admission) settings() *config.Topic {
	settings := defaults()
	if a.configure != nil {
		a.configure(settings)
	}
	return settings
}

func TestAdmit(t *testing.T) {
	var c Codecs
	for _, test := range admissions(&c, now) {
		t.Run(test.name, func(t *testing.T) {
			if test.version == 0 {
				test.version = produceVersion
			}
			b, refusal := c.Admit(test.data, test.settings(), test.version, now)
			if refusal == nil {
				refusal = &kafka.Error{}
				checkSound(t, &c, b)
			}
			var records []int32
			for _, r := range refusal.Records {
				records = append(records, r.Index)
			}
			if refusal.Code != test.want || !slices.Equal(records, test.records) {
				t.Errorf("got %v for records %v, want %s for %v", refusal, records, test.want, test.records)
			}
		})
	}
}

// checkSound fails unless every consumer could read the batch, and its header is true.
func checkSound(t rapid.TB, c *Codecs, b Batch) []Record {
	records, err := readAll(c, b)
	if err = errors.Join(err, b.CheckHeader(), b.CheckCRC()); err != nil || b.Size() != int64(len(b)) {
		t.Fatalf("the batch of %d bytes states %d: %v", len(b), b.Size(), err)
	}
	maxTimestamp := kafka.NoTimestamp
	for i, r := range records {
		if maxTimestamp = max(maxTimestamp, r.Timestamp); r.Offset != kafka.Offset(i) {
			t.Fatalf("record %d has offset %d", i, r.Offset)
		}
	}
	if maxTimestamp != b.MaxTimestamp() || b.LastOffset() != kafka.Offset(len(records)-1) {
		t.Fatalf("the header states timestamp %d and offset %d for %v", b.MaxTimestamp(), b.LastOffset(), records)
	}
	return records
}

func TestAdmitStoresTheSameRecordsAsTheTopicWants(t *testing.T) {
	var c Codecs
	names := []config.Compression{config.CompressionNone, config.CompressionGzip, config.CompressionSnappy, config.CompressionLZ4, config.CompressionZstd}
	rapid.Check(t, func(t *rapid.T) {
		want, sentCodec := drawRecords(t), rapid.SampledFrom(everyCodec()).Draw(t, "sent")
		sent := patched(build(&c, sentCodec, want...), func(b Batch) {
			b.putProducer(7, 8, 9)
			b.putInt64(maxTimestampAt, rapid.Int64().Draw(t, "stated maximum"))
		})
		settings, wantCodec := defaults(), sentCodec
		settings.TimestampAfterMaxMs = math.MaxInt64
		if rapid.Bool().Draw(t, "topic has a codec") {
			wantCodec = rapid.SampledFrom(everyCodec()).Draw(t, "stored")
			settings.Compression = names[wantCodec]
		}
		if settings.LogAppendTime = rapid.Bool().Draw(t, "LogAppendTime"); settings.LogAppendTime {
			for i := range want {
				want[i].Timestamp = now
			}
		}

		b, refusal := c.Admit(sent, settings, produceVersion, now)
		if refusal != nil {
			t.Fatal(refusal)
		}
		if diff := cmp.Diff(want, checkSound(t, &c, b)); diff != "" {
			t.Fatal(diff)
		}
		if inPlace := &b[0] == &sent[0]; b.Codec() != wantCodec || inPlace != (wantCodec == sentCodec) {
			t.Fatalf("stored with %s, in place: %t", b.Codec(), inPlace)
		}
		if b.ProducerID() != 7 || b.ProducerEpoch() != 8 || b.BaseSequence() != 9 {
			t.Fatalf("the producer became %d, %d, %d", b.ProducerID(), b.ProducerEpoch(), b.BaseSequence())
		}
	})
}

func TestABombCostsBoundedMemory(t *testing.T) {
	var c Codecs
	settings := defaults()
	settings.MaxMessageBytes = 16 << 20
	// Both formats let streams be concatenated, which makes 4 GiB cheap to build.
	for _, codec := range []Codec{Gzip, Zstd} {
		megabyte := must(c.compress(nil, codec, defaultLevel, make([]byte, 1<<20)))
		bomb := patched(withBody(nil, None, 1, bytes.Repeat(megabyte, 4096)), func(b Batch) { b.setFlags(codecMask, byte(codec)) })

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, refusal := c.Admit(bomb, settings, produceVersion, now)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; refusal == nil || refusal.Code != kafka.MessageTooLarge || spent > MaxDecompressedBatchBytes*3/2 {
			t.Errorf("%s: got %v for %d MiB", codec, refusal, spent>>20)
		}
		if c.Trim(); cap(c.scratch) > keptScratchBytes {
			t.Errorf("%s: Trim kept %d bytes", codec, cap(c.scratch))
		}
	}
}

// typical is 512 records of 120 bytes.
func typical(c *Codecs, codec Codec) Batch {
	var records []Record
	for value := range slices.Chunk(prose(512*120), 120) {
		records = append(records, Record{Timestamp: now, Value: value})
	}
	return build(c, codec, records...)
}

func TestAdmitAllocatesNothing(t *testing.T) {
	var c Codecs
	settings := defaults()
	for _, codec := range everyCodec() {
		b := typical(&c, codec)
		allocations := testing.AllocsPerRun(20, func() {
			if _, refusal := c.Admit(b, settings, produceVersion, now); refusal != nil {
				t.Fatal(refusal)
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", codec, allocations)
		}
	}
}

func BenchmarkAdmit(b *testing.B) {
	var c Codecs
	settings := defaults()
	for _, codec := range everyCodec() {
		b.Run(codec.String(), func(b *testing.B) {
			batch := typical(&c, codec)
			b.SetBytes(int64(len(typical(nil, None))))
			b.ReportAllocs()
			for b.Loop() {
				if _, refusal := c.Admit(batch, settings, produceVersion, now); refusal != nil {
					b.Fatal(refusal)
				}
			}
		})
	}
}

func FuzzAdmit(f *testing.F) {
	var c Codecs
	for _, codec := range everyCodec() {
		f.Add([]byte(build(&c, codec, Record{Key: []byte("k"), Value: prose(90), Headers: []Header{{"h", nil}}}, Record{Timestamp: 5})), true)
	}
	settings := defaults()
	f.Fuzz(func(t *testing.T, data []byte, reseal bool) {
		// A fuzzer would hardly ever get past the CRC.
		if data = slices.Clone(data); reseal && len(data) >= HeaderBytes {
			Batch(data).seal()
		}
		if b, refusal := c.Admit(data, settings, produceVersion, now); refusal == nil {
			checkSound(t, &c, b)
		}
	})
}

func TestBatchesIgnoresAPartialTail(t *testing.T) {
	one, two := build(nil, None, Record{Value: []byte("one")}), build(nil, None, Record{}, Record{})
	data := slices.Concat(one, two)
	for size := range len(data) + 1 {
		var want []Batch
		if size == len(data) {
			want = []Batch{one, two}
		} else if size >= len(one) {
			want = []Batch{one}
		}
		if diff := cmp.Diff(want, slices.Collect(Batches(data[:size]))); diff != "" {
			t.Errorf("%d bytes: %s", size, diff)
		}
	}
}
