package group

import (
	"testing"

	"odradek/node/internal/record"
)

// FuzzStoredGroups has a coordinator load a consumer group, with one record that may be anything.
func FuzzStoredGroups(f *testing.F) {
	f.Add(groupKey(targetEpochKey, "g"), encodeEpoch(1, 0))
	f.Add(memberKey(targetKey, "g", "m"), encodeTarget(share{{}}))
	for kind := oldOffsetKey; kind <= progressKey; kind++ {
		f.Add(memberKey(kind, "g", "m"), make([]byte, 40))
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		s, batch := newTable(t), record.Batch(make([]byte, record.HeaderBytes))
		c := New(s.env, &s.settings.Groups)
		if err := c.Replay(batch, record.Record{Key: groupKey(epochKey, "g"), Value: encodeEpoch(2, 0)}); err != nil {
			t.Fatal(err)
		}
		if c.Replay(batch, record.Record{Key: key, Value: value}) != nil {
			return
		}
		if c.Activate(s.image); len(c.loading) > 0 {
			t.Error("groups are left half loaded")
		}
	})
}
