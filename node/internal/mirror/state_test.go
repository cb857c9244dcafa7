package mirror

import (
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
