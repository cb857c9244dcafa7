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

// notServed matches those of franz-go's own tests that need transactions, security or share groups.
const notServed = "^Test(TxnEtl|SCRAMAuth.*|OAuthAuth|ShareGroup.*|ConsumeRegexShareSkipsInternal)$"

func TestFranzGosOwnTestsPass(t *testing.T) {
	c := rig.StartCluster(t, rig.Layout{Brokers: 3, Properties: []string{"group.initial.rebalance.delay.ms=0", "group.consumer.heartbeat.interval.ms=500"}})
	suite := exec.Command("go", "test", "-count=1", "-vet=off", "-v", "-skip", notServed, "github.com/twmb/franz-go/pkg/kgo")
	suite.Env = append(os.Environ(), "KGO_SEEDS="+c.Addresses(), "KGO_TEST_RF=3", "KGO_TEST_RECORDS=10000")
	output, err := suite.CombinedOutput() // it ends itself after ten minutes
	report := string(output)
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	// These would skip themselves on a broker that lacks something.
	for _, name := range []string{"TestGroupETL", "TestGroupSimple", "Test848RegexBrokerResolves", "TestClient_Produce"} {
		if !strings.Contains(report, "--- PASS: "+name+" ") {
			t.Errorf("%s did not run", name)
		}
	}
	t.Logf("%d passed; skipped: %q", strings.Count(report, "--- PASS: "), regexp.MustCompile(`--- SKIP: \S+`).FindAllString(report, -1))
}
