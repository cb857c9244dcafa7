package mirror

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"odradek/node/client"
)

func TestACheckpointOfTheFirstVersionIsRead(t *testing.T) {
	s, key := state{}, checkpointKey(identity{"orders", "id"}, 2)
	if err := s.take(client.Record{Key: []byte("partition/orders/id/2"), Value: []byte(`{"version":1,"data":{"next":20,"epoch":3,"target_end":16,"runs":"BQAKAAEF","origin":5}}`)}); err != nil {
		t.Fatal(err)
	}
	got, _ := get[checkpoint](s, key)
	if diff := cmp.Diff(checkpoint{Next: 20, Epoch: 3, TargetEnd: 16, Runs: offsetMap{{5, 0, 10}, {15, 11, 5}}, Origin: 5}, got, cmpopts.EquateComparable(run{})); diff != "" {
		t.Error(diff)
	}
}

func TestAStateThatCannotBeReadStopsTheMirror(t *testing.T) {
	for _, value := range []string{
		`{"version":2,"data":{}}`, `not JSON`, `{"version":1,"data":{"next":"far"}}`,
		`{"version":1,"data":{"runs":"BQA"}}`, `{"version":1,"data":{"runs":"?"}}`, `{"version":1,"data":{"runs":"////////////AQAA"}}`,
	} {
		if err := (state{}).take(client.Record{Key: []byte("partition/orders/id/0"), Value: []byte(value)}); !lasts(err) {
			t.Errorf("%s gives %v", value, err)
		}
	}
}

// A map of offsets that is let in never translates backwards, and is written as it was read.
func FuzzStateRecords(f *testing.F) {
	f.Add([]byte(`{"version":1,"data":{"next":20,"epoch":3,"runs":"BQAKAAEF"}}`), []byte{5, 0, 10, 0, 1, 5})
	f.Add([]byte(`{"version":1,"data":{"source":{"name":"a"}}}`), slices.Repeat(binary.AppendUvarint(nil, 1<<62), 6))
	f.Fuzz(func(t *testing.T, value, runs []byte) {
		s, key := state{}, checkpointKey(identity{"orders", "id"}, 0)
		if s.take(client.Record{Key: []byte(linkStem), Value: value}) == nil && value != nil {
			if _, found := get[link](s, linkStem); !found {
				t.Error("a link was let in that cannot be read")
			}
		}
		for _, value := range [][]byte{value, encode(map[string]string{"runs": base64.RawStdEncoding.EncodeToString(runs)})} {
			if s.take(client.Record{Key: []byte(key), Value: value}) != nil {
				continue
			}
			c, _ := get[checkpoint](s, key)
			var last int64
			for _, r := range c.Runs {
				at := c.Runs.translate(r.source + r.count)
				if at < last || r.source < 0 {
					t.Fatalf("%v translates to %d after %d", c.Runs, at, last)
				}
				last = at
			}
			if again, _ := get[checkpoint](state{key: encode(c)}, key); !slices.Equal(again.Runs, c.Runs) {
				t.Errorf("%v becomes %v", c.Runs, again.Runs)
			}
		}
	})
}
