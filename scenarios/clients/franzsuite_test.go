//go:build peers && long

package clients

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

const (
	needSecurity    = "TestSCRAMAuth.*|TestOAuthAuth"
	needShareGroups = "TestShareGroup.*|TestConsumeRegexShareSkipsInternal"
	// This one stops reading once two topics have given records, and wants them to be its own two. But it also
	// subscribes to __consumer_offsets, and fails if that answers sooner. So it runs apart, and may try again.
	racy = "Test848RegexBrokerResolves"
)

func TestFranzGosOwnTestsPass(t *testing.T) {
	c := rig.StartCluster(t, rig.Layout{Brokers: 3, Properties: []string{"group.initial.rebalance.delay.ms=0", "group.consumer.heartbeat.interval.ms=500"}})
	run := func(flag, tests string) (string, error) {
		suite := exec.Command("go", "test", "-count=1", "-vet=off", "-v", flag, "^("+tests+")$", "github.com/twmb/franz-go/pkg/kgo")
		suite.Env = append(os.Environ(), "KGO_SEEDS="+c.Addresses(), "KGO_TEST_RF=3", "KGO_TEST_RECORDS=10000")
		output, err := suite.CombinedOutput() // it ends itself after ten minutes
		return string(output), err
	}
	report, err := run("-run", racy)
	for tries := 1; err != nil && tries < 8 && strings.Contains(report, "did not consume from"); tries++ {
		report, err = run("-run", racy)
	}
	if err == nil {
		var rest string
		rest, err = run("-skip", needSecurity+"|"+needShareGroups+"|"+racy)
		report += rest
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	// These would skip themselves on a broker that lacks something.
	for _, name := range []string{"TestGroupETL", "TestGroupSimple", racy, "TestClient_Produce", "TestTxnEtl/range", "TestTxnEtl/sticky/848/static"} {
		if !strings.Contains(report, "--- PASS: "+name+" ") {
			t.Errorf("%s did not run", name)
		}
	}
	t.Logf("%d passed; skipped: %q", strings.Count(report, "--- PASS: "), regexp.MustCompile(`--- SKIP: \S+`).FindAllString(report, -1))
}
