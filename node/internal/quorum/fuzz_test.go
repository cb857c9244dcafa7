package quorum

import (
	"slices"
	"testing"

	pb "go.etcd.io/raft/v3/raftpb"
)

// FuzzFrames puts any payload into a sound frame of raft.wal, and anything behind it.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x08\x03"), appendFrame(nil, nil, 40))
	f.Fuzz(func(t *testing.T, payload, tail []byte) {
		sound := appendFrame(append([]byte(walMagic), walVersion), payload, 0)
		data, messages := slices.Concat(sound, tail), 0
		end, err := readFrames(data, func(*pb.Message) error { messages++; return nil })
		if err != nil {
			return
		}
		if end < len(sound) || end > len(data) {
			t.Fatalf("it ends at %d of %d bytes, of which %d are sound", end, len(data), len(sound))
		}
		if again, err := readFrames(data[:end], func(*pb.Message) error { messages--; return nil }); err != nil || again != end || messages != 0 {
			t.Errorf("cut at %d, it ends at %d with %d messages fewer: %v", end, again, messages, err)
		}
	})
}
