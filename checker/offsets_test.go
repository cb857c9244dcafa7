package checker

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachFlawOfACommittedOffsetIsFound(t *testing.T) {
	tests := []struct {
		name  string
		spoil func(*CommittedOffset)
		want  []Kind
	}{
		{"none", func(*CommittedOffset) {}, nil},
		{"the newest coordinator goes back", func(h *CommittedOffset) { h.Fetches[2].Fresh = true }, []Kind{NotLinearizable}},
		{"it forgets everything", func(h *CommittedOffset) { h.Fetches[1].Token, h.Fetches[1].Offset = "", -1 }, []Kind{NotLinearizable}},
		{"a commit overtakes an acknowledged one", func(h *CommittedOffset) { h.Log = []string{"b", "a", "late"} }, []Kind{NotLinearizable}},
		{"an acknowledged commit is gone", func(h *CommittedOffset) { h.Log, h.Fetches = []string{"a"}, nil }, []Kind{LostWrite}},
		{"a loss that was allowed", func(h *CommittedOffset) { h.Log, h.Lost = []string{"a", "late"}, []string{"b"} }, nil},
		{"a refused commit lands", func(h *CommittedOffset) { h.Log = append(h.Log, "zombie") }, []Kind{FailedWriteRead}},
		{"a fetch sees what is never stored", func(h *CommittedOffset) { h.Log = h.Log[:2] }, []Kind{FailedWriteRead}},
		{"another offset", func(h *CommittedOffset) { h.Fetches[1].Offset++ }, []Kind{InconsistentOffsets}},
		{"a commit that nobody made", func(h *CommittedOffset) { h.Log = append(h.Log, "stray") }, []Kind{Phantom}},
		{"a commit stored twice", func(h *CommittedOffset) { h.Log = append(h.Log, "a") }, []Kind{Duplicate}},
		{"a token sent twice", func(h *CommittedOffset) { h.Commits = append(h.Commits, h.Commits[0]) }, []Kind{BadHistory}},
	}
	for _, test := range tests {
		h := &CommittedOffset{
			Commits: []Commit{
				{3, 4, "a", 10, Acknowledged, nil, ""}, {5, 6, "late", 15, Unknown, nil, ""},
				{7, 8, "b", 20, Acknowledged, nil, ""}, {9, 10, "zombie", 12, Failed, nil, ""},
			},
			Fetches: []OffsetFetch{{1, 2, "", -1, true}, {11, 12, "b", 20, true}, {13, 14, "a", 10, false}, {15, 16, "late", 15, true}},
			Log:     []string{"a", "b", "late"},
		}
		test.spoil(h)
		var got []Kind
		for _, v := range Check(&History{Offsets: []*CommittedOffset{h}}) {
			got = append(got, v.Kind)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}
