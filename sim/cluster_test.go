package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const twoClusters = `
	length 4s
	node 1
	topic orders
	producer every=300ms
	far node 1 shards=2
	far topic orders partitions=2
	far producer every=300ms
	link delay=20ms
	at 1s far crash leader(orders-1) for 2s
	then slow link by 100ms way out for 2s`

func TestAStepStrikesOnlyItsOwnCluster(t *testing.T) {
	p := parse(t, twoClusters)
	if again := parse(t, p.String()); again.String() != p.String() {
		t.Errorf("the plan\n%v\nis read as\n%v", p, again)
	}
	s := Run(p, Options{Until: &Moment{Time: 2 * time.Second}}).State
	if diff := cmp.Diff([]string{"serving", "down"}, []string{s.Nodes[0].Status, s.Far.Nodes[0].Status}); diff != "" {
		t.Error(diff)
	}
	if len(s.Partitions) != 1 || len(s.Far.Partitions) != 2 || !slices.Contains(s.Faults, "far-node 1 is down") {
		t.Errorf("the state is\n%v", s)
	}
	var page strings.Builder
	result, err := Draw(p, Options{}, &page)
	if diff := cmp.Diff(map[string]int{"crash": 1, "slow-link": 1}, result.Faults); err != nil || !result.OK || diff != "" {
		t.Errorf("%v, %v, %s", err, result.Violations, diff)
	}
}

func TestAFailureSaysThatItIsTheFarClusters(t *testing.T) {
	f := Run(parse(t, twoClusters+"\nfar topic bad!"), Options{}).Failure
	if f == nil || !strings.HasPrefix(f.Detail, "far-admin: ") {
		t.Errorf("the failure is %v", f)
	}
}
