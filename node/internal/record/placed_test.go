package record

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

func placed(t *testing.T, codec Codec, from, to kafka.Offset, deltas ...int32) Batch {
	var builder Builder
	for i, delta := range deltas {
		builder.AddAt(Record{Timestamp: int64(1000 - i), Value: []byte("value")}, delta)
	}
	b, err := builder.Build(new(Codecs), codec)
	if err != nil {
		t.Fatal(err)
	}
	b.Place(from, to)
	return b
}

// mirrored would refuse or restamp an ordinary producer's records.
func mirrored() *config.Topic {
	return &config.Topic{
		KeepsOffsets: true, Compact: true, LogAppendTime: true, Compression: config.CompressionZstd,
		MaxMessageBytes: 200, MaxDecompressedMessageBytes: 200, SegmentBytes: 1 << 20,
	}
}

func TestAPlacedBatchKeepsItsOffsetsAndTimestamps(t *testing.T) {
	const from = 1 << 40
	codecs := new(Codecs)
	b, refusal := codecs.Admit(placed(t, LZ4, from, from+MaxPlacedSpan, 3, 4, 1<<30), mirrored(), 13, 5_000_000)
	if refusal != nil {
		t.Fatal(refusal)
	}
	base, _ := b.Placed()
	b.SetBaseOffset(base)
	got := []int64{int64(b.LastOffset()), b.MaxTimestamp()}
	for r, err := range codecs.Records(b) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, int64(r.Offset), r.Timestamp)
	}
	if diff := cmp.Diff([]int64{from + MaxPlacedSpan - 1, 1000, from + 3, 1000, from + 4, 999, from + 1<<30, 998}, got); diff != "" || b.CheckCRC() != nil || b.Codec() != Zstd {
		t.Errorf("codec %v, %v, %s", b.Codec(), b.CheckCRC(), diff)
	}
}

func TestWhatAMirrorsTopicTakes(t *testing.T) {
	changed := func(b Batch, change func(Batch)) Batch {
		change(b)
		b.seal()
		return b
	}
	one := func() Batch { return placed(t, None, 0, 1, 0) }
	for name, test := range map[string]struct {
		batch Batch
		want  kafka.Code
	}{
		"a gap alone":           {placed(t, None, 5, 9), kafka.None},
		"a producer's batch":    {changed(one(), func(b Batch) { b.SetBaseOffset(0) }), kafka.InvalidTopic},
		"an offset from 2^62":   {placed(t, None, 1<<62, 1<<62+1, 0), kafka.InvalidTopic},
		"one offset twice":      {placed(t, None, 0, 9, 2, 2), kafka.InvalidRecord},
		"a record before it":    {placed(t, None, 5, 9, -1), kafka.InvalidRecord},
		"a record behind it":    {placed(t, None, 5, 9, 4), kafka.InvalidRecord},
		"no offset":             {placed(t, None, 5, 5), kafka.InvalidRecord},
		"too many offsets":      {placed(t, None, 0, math.MaxInt32+1), kafka.InvalidRecord},
		"a compressed gap":      {placed(t, Gzip, 5, 9), kafka.InvalidRecord},
		"uncounted records":     {changed(placed(t, None, 0, 9, 1, 2), func(b Batch) { b.putInt32(countAt, 1) }), kafka.InvalidRecord},
		"missing records":       {changed(one(), func(b Batch) { b.putInt32(countAt, 2) }), kafka.InvalidRecord},
		"a marker":              {changed(one(), func(b Batch) { b.setFlags(controlFlag, controlFlag) }), kafka.InvalidRecord},
		"a producer's sequence": {changed(one(), func(b Batch) { b.SetProducer(7, 0, 0) }), kafka.InvalidRecord},
		"a flipped bit":         {slices.Concat(one()[:len(one())-1], []byte{1}), kafka.CorruptMessage},
		"too many bytes":        {placed(t, None, 0, 99, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14), kafka.MessageTooLarge},
	} {
		_, refusal := new(Codecs).Admit(test.batch, mirrored(), 13, 0)
		if code, _ := refusal.Wire(); kafka.Code(code) != test.want {
			t.Errorf("%s: got %v, want %v", name, refusal, test.want)
		}
	}
	ordinary := mirrored()
	ordinary.KeepsOffsets = false
	if _, refusal := new(Codecs).Admit(one(), ordinary, 13, 0); refusal == nil || refusal.Code != kafka.InvalidTopic {
		t.Errorf("an ordinary topic answers a placed batch with %v", refusal)
	}
}
