//go:build peers && long

package clients

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

// franzTests are those of franz-go's own that use a broker, but no group, transaction or SASL.
var franzTests = []string{
	"TestAddRemovePartitions", "TestClient_Produce", "TestClient_ProduceLargeMessages", "TestConsumeMaxDecompressBatchBytes",
	"TestDirectPartitionPurge", "TestHookPollStart", "TestIssue1034", "TestIssue325", "TestIssue337",
	"TestIssue434", "TestIssue648", "TestIssue769", "TestIssue810", "TestIssue831", "TestIssue865",
	"TestIssueFetchLargerThanBrokerMaxReadBytes",
	"TestPauseIssue489", "TestPauseIssueOct2023", "TestPing", "TestPooling",
	"TestConsumeTopicRetrieval", "TestConsumeTopicRetrieval_Many",
}

func TestFranzGosOwnTestsPass(t *testing.T) {
	t.Parallel()
	node := rig.StartNode(t)
	suite := exec.Command("go", "test", "-count=1", "-vet=off", "-v", "-run", "^("+strings.Join(franzTests, "|")+")$", "github.com/twmb/franz-go/pkg/kgo")
	suite.Env = append(os.Environ(), "KGO_SEEDS="+node.Address, "KGO_TEST_RF=1")
	report := rig.Run(t, suite)
	for _, name := range franzTests {
		if !strings.Contains(report, "--- PASS: "+name+" ") {
			t.Errorf("%s did not run", name)
		}
	}
}
