package segment

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/node/internal/record"
)

func sample(t testing.TB) record.Batch {
	var builder record.Builder
	builder.Add(record.Record{Timestamp: 7, Key: []byte{}, Headers: []record.Header{{Key: "trace"}}})
	builder.Add(record.Record{Timestamp: 5, Value: []byte("v")})
	b, err := builder.Build(new(record.Codecs), record.LZ4)
	if err != nil {
		t.Fatal(err)
	}
	b.SetProducer(3, 4, 20)
	b.SetBaseOffset(100)
	return b
}

func TestAReaderShowsBatchesAndRecordsUpToATornTail(t *testing.T) {
	b := sample(t)
	data := slices.Concat(b, b[:70])
	r := NewReader(bytes.NewReader(data), int64(len(data)))
	var batches []Batch
	var records []Record
	var end error
	for batch, err := range r.Batches(0) {
		if end = err; err != nil {
			break
		}
		batches = append(batches, batch)
		for found, err := range r.Records() {
			if err != nil {
				t.Fatal(err)
			}
			records = append(records, found)
		}
	}
	wantBatches := []Batch{{
		SizeBytes: b.Size(), BaseOffset: 100, LastOffset: 101, Count: 2, BaseSequence: 20, LastSequence: 21,
		ProducerID: 3, ProducerEpoch: 4, LeaderEpoch: -1, MaxTimestamp: 7, Codec: "lz4", CRC: b.CRC(), Valid: true,
	}}
	wantRecords := []Record{
		{Offset: 100, Timestamp: 7, Sequence: 20, Key: []byte{}, HeaderKeys: []string{"trace"}},
		{Offset: 101, Timestamp: 5, Sequence: 21, Value: []byte("v")},
	}
	if diff := cmp.Diff(wantBatches, batches) + cmp.Diff(wantRecords, records); diff != "" {
		t.Error(diff)
	}
	if torn, ok := errors.AsType[*NoBatchError](end); !ok || torn.Position != b.Size() || !torn.CutShort {
		t.Errorf("the file ends with %v", end)
	}
}

func TestOffsetEntries(t *testing.T) {
	const first, second = "\x00\x00\x00\x01\x00\x00\x00\x50", "\x00\x00\x00\x02\x00\x00\x00\x60"
	tests := []struct {
		name, data string
		want       []OffsetEntry
		sane       bool
	}{
		{"empty", "", nil, true},
		{"preallocated", first + second + string(make([]byte, 80)), []OffsetEntry{{101, 80}, {102, 96}}, true},
		{"half an entry", first + second[:4], []OffsetEntry{{101, 80}}, false},
		{"out of order", second + first, []OffsetEntry{{102, 96}, {101, 80}}, false},
	}
	for _, test := range tests {
		got, err := OffsetEntries([]byte(test.data), 100)
		if diff := cmp.Diff(test.want, got); diff != "" || (err == nil) != test.sane {
			t.Errorf("%s: %v %s", test.name, err, diff)
		}
	}
}
