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
	needShareGroups = "TestShareGroup.*|TestConsumeRegexShareSkipsInternal"
	// This one stops reading once two topics have given records, and wants them to be its own two. But it also
	// subscribes to __consumer_offsets, and fails if that answers sooner. So it runs apart, and may try again.
	racy = "Test848RegexBrokerResolves"
)

func runFranzSuite(flag, tests string, variables ...string) (string, error) {
	suite := exec.Command("go", "test", "-count=1", "-vet=off", "-v", flag, "^("+tests+")$", "github.com/twmb/franz-go/pkg/kgo")
	suite.Env = append(append(os.Environ(), "KGO_TEST_RECORDS=10000"), variables...)
	output, err := suite.CombinedOutput() // it ends itself after ten minutes
	return string(output), err
}

// The tests of SASL skip themselves unless they are given a listener for it. TLS has none of its own, and applies to all.
func TestFranzGosOwnSecurityTestsPass(t *testing.T) {
	s := newSite(t)
	s.start(nil, "super.users=User:ANONYMOUS;User:alice", "group.initial.rebalance.delay.ms=0", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1")
	open, encrypted := s.broker.Addresses["SASL_PLAINTEXT"], s.broker.Addresses["SSL"]
	for _, c := range []struct{ tests, variables []string }{
		{[]string{"TestSCRAMAuth", "TestSCRAMAuthBadCredentials", "TestOAuthAuth"}, []string{
			"KGO_SEEDS=" + open, "KGO_TEST_SCRAM_SEEDS=" + open, "KGO_TEST_OAUTH_SEEDS=" + open, "KGO_TEST_SCRAM=alice:" + password,
		}},
		{[]string{"TestPing", "TestClient_Produce", "TestGroupSimple"}, []string{
			"KGO_SEEDS=" + encrypted, "KGO_TEST_TLS=ca:" + s.authority.CertificateFile + ",cert:" + s.alice.CertificateFile + ",key:" + s.alice.KeyFile,
		}},
	} {
		report, err := runFranzSuite("-run", strings.Join(c.tests, "|"), append(c.variables, "KGO_TEST_RF=1")...)
		for _, name := range c.tests {
			if err != nil || !strings.Contains(report, "--- PASS: "+name+" ") {
				t.Fatalf("%s has not passed: %v\n%s", name, err, report)
			}
		}
	}
}

func TestFranzGosOwnTestsPass(t *testing.T) {
	c := rig.StartCluster(t, rig.Layout{Brokers: 3, Properties: []string{"group.initial.rebalance.delay.ms=0", "group.consumer.heartbeat.interval.ms=500"}})
	run := func(flag, tests string) (string, error) {
		return runFranzSuite(flag, tests, "KGO_SEEDS="+c.Addresses(), "KGO_TEST_RF=3")
	}
	report, err := run("-run", racy)
	for tries := 1; err != nil && tries < 8 && strings.Contains(report, "did not consume from"); tries++ {
		report, err = run("-run", racy)
	}
	if err == nil {
		var rest string
		rest, err = run("-skip", needShareGroups+"|"+racy)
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
