package record

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"pgregory.net/rapid"

	"odradek/node/internal/kafka"
)

func everyCodec() []Codec { return []Codec{None, Gzip, Snappy, LZ4, Zstd} }

// prose is size bytes that compress about as well as text does.
func prose(size int) []byte {
	words := bytes.Fields([]byte("the spool has no fixed abode and laughs like fallen leaves 0 1 2 3 4 5 6 7 8 9"))
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var out []byte
	for len(out) < size {
		out = append(out, words[random.IntN(len(words))]...)
	}
	return out[:size]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func build(c *Codecs, codec Codec, records ...Record) Batch {
	var builder Builder
	for _, r := range records {
		builder.Add(r)
	}
	return must(builder.Build(c, codec))
}

func readAll(c *Codecs, b Batch) ([]Record, error) {
	var records []Record
	for r, err := range c.Records(b) {
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

func drawRecords(t *rapid.T) []Record {
	nullable := rapid.OneOf(rapid.Just[[]byte](nil), rapid.SliceOfN(rapid.Byte(), 0, 200))
	records := make([]Record, rapid.IntRange(1, 8).Draw(t, "count"))
	for i := range records {
		records[i] = Record{
			Offset:    kafka.Offset(i),
			Timestamp: rapid.Int64Range(-1, 1<<50).Draw(t, "timestamp"),
			Key:       nullable.Draw(t, "key"),
			Value:     nullable.Draw(t, "value"),
		}
		for range rapid.IntRange(0, 2).Draw(t, "headers") {
			records[i].Headers = append(records[i].Headers, Header{rapid.String().Draw(t, "name"), nullable.Draw(t, "header")})
		}
	}
	return records
}

func TestRecordsComeBackAsTheyWereBuilt(t *testing.T) {
	var c Codecs
	rapid.Check(t, func(t *rapid.T) {
		want := drawRecords(t)
		b := build(&c, rapid.SampledFrom(everyCodec()).Draw(t, "codec"), want...)
		got, err := readAll(&c, b)
		if err = errors.Join(err, b.CheckHeader(), b.CheckCRC()); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestTheFastParserAgreesWithTheGeneralOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRecords(t)[0]
		r.Headers = nil
		sound := build(nil, None, r)[HeaderBytes:]
		if !new(layout).parseCommon(sound) {
			t.Fatal("a common record takes the slow way")
		}
		for at := range sound {
			for _, b := range []byte{0, 1, 2, 3, 0x7f, 0x80, 0xff} {
				data := bytes.Clone(sound)
				data[at] = b
				var fast, general layout
				if fast.parseCommon(data) && (!general.parseAny(data) || fast != general) {
					t.Fatalf("%x: %+v, but in general %+v", data, fast, general)
				}
			}
		}
	})
}

func TestTheLimitIsExactWhateverScratchIsAtHand(t *testing.T) {
	for _, codec := range everyCodec()[1:] {
		var used Codecs
		for _, size := range []int{700_000, 1, 1000, 65_536, 65_537, 262_144} {
			want := prose(size)
			packed := must(used.compress(nil, codec, defaultLevel, want))
			for _, c := range []*Codecs{new(Codecs), &used} {
				if _, err := c.decompress(codec, packed, size-1); !errors.Is(err, errOverLimit) {
					t.Errorf("%s: %d bytes under a limit of one less: %v", codec, size, err)
				}
				if got, err := c.decompress(codec, packed, size); err != nil || !bytes.Equal(got, want) {
					t.Errorf("%s: %d bytes at their limit gave %d and %v", codec, size, len(got), err)
				}
			}
		}
	}
}

func TestCompressionDoesNotDependOnEarlierUse(t *testing.T) {
	levels := map[Codec][]int{Gzip: {-1, 1, 9}, Snappy: {0}, LZ4: {1, 9, 17}, Zstd: {-5, 3, 22}}
	for _, codec := range everyCodec() {
		for _, level := range levels[codec] {
			var used Codecs
			must(used.compress(nil, codec, level, prose(90_000)))
			text := prose(70_000)
			packed := must(used.compress(nil, codec, level, text))
			if !bytes.Equal(packed, must(new(Codecs).compress(nil, codec, level, text))) {
				t.Errorf("%s level %d: used and new codecs differ", codec, level)
			}
			if !bytes.Equal(text, must(used.decompress(codec, packed, len(text)))) {
				t.Errorf("%s level %d: the text changed", codec, level)
			}
		}
	}
}

func TestStreamsOfOtherWritersAreRead(t *testing.T) {
	text := prose(300_000)
	stream := func(open func(io.Writer) io.WriteCloser) []byte {
		var out bytes.Buffer
		w := open(&out)
		must(w.Write(text))
		must(0, w.Close())
		return out.Bytes()
	}
	lz4With := func(options ...lz4.Option) []byte {
		return stream(func(out io.Writer) io.WriteCloser {
			w := lz4.NewWriter(out)
			return must(w, w.Apply(options...))
		})
	}
	tests := []struct {
		name   string
		codec  Codec
		packed []byte
	}{
		{"raw snappy", Snappy, snappy.Encode(nil, text)},
		{"lz4 with large blocks and a content checksum", LZ4, lz4With(lz4.ChecksumOption(true))},
		{"lz4 with block checksums and a size", LZ4, lz4With(lz4.BlockSizeOption(lz4.Block64Kb), lz4.BlockChecksumOption(true), lz4.SizeOption(300_000))},
		{"zstd that states no size", Zstd, stream(func(out io.Writer) io.WriteCloser { return must(zstd.NewWriter(out)) })},
	}
	for _, test := range tests {
		got, err := new(Codecs).decompress(test.codec, test.packed, len(text))
		if err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s: got %d bytes and %v", test.name, len(got), err)
		}
	}
}

func TestTheLZ4LibraryReadsOurFrames(t *testing.T) {
	noise := make([]byte, 70_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	want := append(prose(100_000), noise...)
	packed := must(new(Codecs).compress(nil, LZ4, defaultLevel, want))
	if got := must(io.ReadAll(lz4.NewReader(bytes.NewReader(packed)))); !bytes.Equal(got, want) {
		t.Errorf("got %d other bytes", len(got))
	}
}

func TestSnappyThatOnlyS2CanReadIsRefused(t *testing.T) {
	// Nine bytes: an "a", a copy from one back, and a copy from zero back, which S2 takes for "again".
	packed := []byte{9, 0, 'a', 1, 1, 1, 0}
	must(snappy.Decode(nil, packed))
	if _, err := new(Codecs).decompress(Snappy, packed, 1<<20); !errors.Is(err, snappy.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}
