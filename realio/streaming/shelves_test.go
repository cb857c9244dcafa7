package streaming

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/node/env"
	"odradek/node/streams"
)

func scanned(t *rapid.T, s env.Shelf, from, below []byte, limit int) (entries []string) {
	err := s.Scan(from, below, func(key, value []byte) bool {
		entries = append(entries, string(key)+"="+string(value))
		return len(entries) < limit
	})
	value, getErr := s.Get(from)
	if err != nil || getErr != nil {
		t.Fatal(err, getErr)
	}
	return append(entries, string(value))
}

func TestShelvesOnDiskActAsThoseInMemory(t *testing.T) {
	db, err := openDatabase("shop", Options{StateDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	disks, memories := []env.Shelves{db.shelves(1), db.shelves(11)}, []env.Shelves{streams.NewMemoryShelves(), streams.NewMemoryShelves()}
	short := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0xff}), 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			thread, name := rapid.IntRange(0, 1).Draw(t, "thread"), rapid.SampledFrom([]string{"a/1", "a/10"}).Draw(t, "name")
			changes, wipe := rapid.SliceOfN(rapid.SliceOfN(short, 2, 2), 0, 5).Draw(t, "changes"), rapid.IntRange(0, 9).Draw(t, "wipe") == 9
			from, below, limit := short.Draw(t, "from"), short.Draw(t, "below"), rapid.IntRange(1, 9).Draw(t, "limit")
			var seen [][]string
			for _, s := range []env.Shelf{memories[thread].Open(name), disks[thread].Open(name)} {
				if wipe && s.Clear() != nil || s.Write(func(yield func(key, value []byte) bool) {
					for _, c := range changes {
						yield(c[0], c[1])
					}
				}) != nil {
					t.Fatal("a write has failed")
				}
				seen = append(seen, scanned(t, s, from, below, limit))
			}
			if diff := cmp.Diff(seen[0], seen[1]); diff != "" {
				t.Fatalf("-memory +disk:\n%s", diff)
			}
		}
	})
	if err := db.close(); err != nil {
		t.Error(err)
	}
}

func TestStartSaysWhatIsWrong(t *testing.T) {
	b := streams.NewBuilder()
	streams.From(b, streams.Topic[string, string]{Name: "in"})
	topology, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	taken := Options{StateDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
	db, err := openDatabase("shop", taken)
	if err != nil {
		t.Fatal(err)
	}
	defer db.close() //nolint:errcheck // nothing was written
	config := streams.Config{ApplicationID: "shop"}
	if _, err := Start(t.Context(), topology, config, Options{}); err == nil || !strings.Contains(err.Error(), "names no broker") {
		t.Errorf("got %v", err)
	}
	config.Client.Bootstrap = []string{"127.0.0.1:1"}
	for want, options := range map[string]Options{
		"another process may have it": taken, "-1 threads": {Threads: -1}, "needs a StateDir": {CacheBytes: 1}, "absent.properties": {Properties: "absent.properties"},
	} {
		if _, err := Start(t.Context(), topology, config, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
