package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// transactionBatch is a batch of one record in producer 7's transaction.
func transactionBatch(offset int64, control bool, r kmsg.Record) []byte {
	r.Length = int32(len(r.AppendTo(nil)) - 1)
	b := kmsg.RecordBatch{
		FirstOffset: offset, Magic: 2, Attributes: 0x10, FirstTimestamp: 1000 + offset, MaxTimestamp: 1000 + offset,
		ProducerID: 7, NumRecords: 1, Records: r.AppendTo(nil),
	}
	if control {
		b.Attributes, b.FirstSequence = 0x30, -1
	}
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[8:], uint32(len(data)-12))
	binary.BigEndian.PutUint32(data[17:], crc32.Checksum(data[21:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func TestDumpLog(t *testing.T) {
	data := transactionBatch(40, false, kmsg.Record{Key: []byte("k"), Value: []byte("v"), Headers: []kmsg.Header{{Key: "a"}, {Key: "b"}}})
	commit := transactionBatch(41, true, kmsg.Record{Key: []byte{0, 0, 0, 1}, Value: []byte{0, 0, 0, 0, 0, 3}})
	flipped := slices.Clone(data)
	flipped[len(flipped)-9] ^= 1
	batchLine := func(b []byte, position int, valid bool) string {
		offset, control, sequence := b[7], b[22] == 0x30, int8(b[56])
		return fmt.Sprintf("baseOffset: %d lastOffset: %[1]d count: 1 baseSequence: %d lastSequence: %[2]d producerId: 7 producerEpoch: 0 "+
			"partitionLeaderEpoch: 0 isTransactional: true isControl: %t deleteHorizonMs: OptionalLong.empty position: %d "+
			"CreateTime: 10%[1]d size: %[5]d magic: 2 compresscodec: none crc: %d isvalid: %t",
			offset, sequence, control, position, len(b), binary.BigEndian.Uint32(b[17:]), valid)
	}
	const start = "Log starting offset: 40"
	first, second := batchLine(data, 0, true), batchLine(commit, 76, true)
	index, timeIndex := []byte{0, 0, 0, 1, 0, 0, 0, 76}, []byte{0, 0, 0, 0, 0, 0, 4, 17, 0, 0, 0, 1}
	var aborts []byte
	for _, field := range []uint64{7, 40, 41, 42} {
		aborts = binary.BigEndian.AppendUint64(aborts, field)
	}
	aborts = append([]byte{0, 0}, aborts...)

	tests := []struct {
		name, suffix string
		content      []byte // of that file; the log is sound otherwise
		flags        []string
		want         []string
		complaint    string
	}{
		{"batches", ".log", nil, nil, []string{start, first, second}, ""},
		{"records", ".log", nil, []string{"--print-data-log"}, []string{
			start, first, "| offset: 40 CreateTime: 1040 keySize: 1 valueSize: 1 sequence: 0 headerKeys: [a,b] key: k payload: v",
			second, "| offset: 41 CreateTime: 1041 keySize: 4 valueSize: 6 sequence: -1 headerKeys: [] endTxnMarker: COMMIT coordinatorEpoch: 3",
		}, ""},
		{"bare records", ".log", nil, []string{"--print-data-log", "--skip-record-metadata"}, []string{start, first, "| key: k payload: v", second, ""}, ""},
		{"a byte limit", ".log", nil, []string{"--max-bytes", "100"}, []string{start, first}, ""},
		{"a torn tail", ".log", slices.Concat(data, commit[:30]), nil, []string{start, first, "Found 30 invalid bytes at the end of 00000000000000000040.log"}, "no batch at position 76"},
		{"a flipped bit", ".log", slices.Concat(flipped, commit), nil, []string{start, batchLine(flipped, 0, false), second}, "position 0: its bytes do not match"},
		{"a repeated offset", ".log", slices.Concat(data, data), nil, []string{start, first, batchLine(data, 76, true)}, "offset 40, below 41"},
		{"a preallocated index", ".index", slices.Concat(index, make([]byte, 800)), nil, []string{"offset: 41 position: 76"}, ""},
		{"an empty index", ".index", []byte{}, nil, []string{"00000000000000000040.index is empty."}, ""},
		{"a sane index", ".index", index, []string{"--index-sanity-check"}, []string{"00000000000000000040.index passed sanity check."}, ""},
		{"a short index", ".index", index[:7], []string{"--index-sanity-check"}, nil, "not a multiple of 8"},
		{"a wrong index", ".index", []byte{0, 0, 0, 2, 0, 0, 0, 76}, []string{"--verify-index-only"}, nil, "position 76 ends at offset 41"},
		{"a time index", ".timeindex", timeIndex, nil, []string{"timestamp: 1041 offset: 41"}, ""},
		{"a wrong time index", ".timeindex", append(timeIndex[:11:11], 0), []string{"--verify-index-only"}, nil, "offset 40 has 1040"},
		{"an index of aborts", ".txnindex", aborts, nil, []string{"version: 0 producerId: 7 firstOffset: 40 lastOffset: 41 lastStableOffset: 42"}, ""},
		{"an abort twice", ".txnindex", slices.Concat(aborts, aborts), []string{"--index-sanity-check"}, nil, "position 34, is out of order"},
		{"another's abort", ".txnindex", slices.Concat(aborts[:9], []byte{8}, aborts[10:]), []string{"--verify-index-only"}, nil, "producer 8 has no marker there"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "00000000000000000040")
			files := map[string][]byte{".log": slices.Concat(data, commit)}
			if test.content != nil {
				files[test.suffix] = test.content
			}
			for suffix, content := range files {
				if err := os.WriteFile(path+suffix, content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var stdout, stderr bytes.Buffer
			command := newDumpLogCommand()
			command.SilenceUsage = true
			command.SetOut(&stdout)
			command.SetErr(&stderr)
			command.SetArgs(append(test.flags, "--files", path+test.suffix))
			if err := command.Execute(); (err != nil) != (test.complaint != "") || !strings.Contains(stderr.String(), test.complaint) {
				t.Errorf("got %v and %q", err, &stderr)
			}
			want := strings.Join(append([]string{"Dumping 00000000000000000040" + test.suffix}, test.want...), "\n") + "\n"
			if diff := cmp.Diff(want, strings.ReplaceAll(stdout.String(), dir+"/", "")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
