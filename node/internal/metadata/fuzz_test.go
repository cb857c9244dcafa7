package metadata

import "testing"

// FuzzSnapshotsAndRecords wants whatever is accepted to survive a snapshot of its own.
func FuzzSnapshotsAndRecords(f *testing.F) {
	f.Add([]byte(storedSnapshot), []byte("\x01"+`[{"end_move":{"topic":"AAAAAAAAAAEAAAAAAAAAAA","index":0,"replicas":[2]}}]`))
	f.Add([]byte("\x01{}"), []byte(storedRecords))
	f.Add([]byte("\x01{}"), []byte("\x01"+`[{"acl":{}},{"user":{"name":"a"}},{"quota":{}},{"group":{"id":"g"}},{"settings":{"broker":-1}}]`))
	empty := emptyImage(f)
	f.Fuzz(func(t *testing.T, snapshot, records []byte) {
		image, err := empty.Restore(snapshot)
		if err == nil {
			image, err = image.Replay(image.Position+1, records)
		}
		if err != nil {
			return
		}
		image.View()
		saved, err := image.Snapshot()
		if err == nil {
			image, err = empty.Restore(saved)
		}
		if err != nil {
			t.Fatalf("%s: %v", saved, err)
		}
		if again, err := image.Snapshot(); err != nil || string(again) != string(saved) {
			t.Errorf("%s becomes %s, %v", saved, again, err)
		}
	})
}
