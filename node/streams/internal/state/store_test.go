package state

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/node/client"
)

func contents(s *Store, from, below []byte) (entries []string) {
	for e := range s.Range(from, below) {
		entries = append(entries, string(e.Key)+"="+string(e.Value))
	}
	return entries
}

func listed(model map[string]string, from, below []byte) (entries []string) {
	for _, key := range slices.Sorted(maps.Keys(model)) {
		if key >= string(from) && (below == nil || key < string(below)) {
			entries = append(entries, key+"="+model[key])
		}
	}
	return entries
}

func TestAStoreIsAMapWhoseChangelogRebuildsIt(t *testing.T) {
	keys := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'a', 0xff}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		fail := func(err error) { t.Fatal(err) }
		shelves := Memory{}
		s, replica := New(shelves.Open("a"), fail), New(shelves.Open("b"), fail)
		model, committed := map[string]string{}, map[string]string{}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				for _, key := range rapid.SliceOfN(keys, 1, 12).Draw(t, "keys") {
					model[string(key)] = rapid.StringN(0, 2, -1).Draw(t, "value")
					s.Put(key, []byte(model[string(key)]), 7)
				}
			},
			"delete": func(t *rapid.T) {
				for _, key := range rapid.SliceOfN(keys, 1, 12).Draw(t, "keys") {
					delete(model, string(key))
					s.Delete(key, 7)
				}
			},
			"commit": func(t *rapid.T) {
				at := Checkpoint{Changelog: client.TopicID{1}, Offset: rapid.Int64().Draw(t, "offset"), WallMs: 3}
				replica.Restore(s.Changes(), at)
				if s.Commit(at); s.Checkpoint() != at || s.ChangedBytes() != 0 {
					t.Fatalf("after a commit at %v the checkpoint is %v, with %d bytes of changes", at, s.Checkpoint(), s.ChangedBytes())
				}
				committed = maps.Clone(model)
			},
			"abort": func(*rapid.T) { s, model = New(shelves.Open("a"), fail), maps.Clone(committed) },
			"": func(t *rapid.T) {
				from, below := keys.Draw(t, "from"), rapid.OneOf(keys, rapid.Just[[]byte](nil)).Draw(t, "below")
				want, wanted := model[string(from)]
				if got, ms, found := s.Get(from); found != wanted || string(got) != want || found && ms != 7 {
					t.Fatalf("got %q at %d, %t; want %q, %t", got, ms, found, want, wanted)
				}
				if diff := cmp.Diff(
					[][]string{listed(model, from, below), listed(committed, nil, nil), listed(committed, nil, nil)},
					[][]string{contents(s, from, below), contents(s.Committed(fail), nil, nil), contents(replica, nil, nil)},
				); diff != "" {
					t.Fatal(diff)
				}
			},
		})
	})
}
