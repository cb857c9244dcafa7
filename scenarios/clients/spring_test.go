//go:build peers

package clients

import (
	"fmt"
	"regexp"
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestASpringBootApplicationWorksUnchanged(t *testing.T) {
	rig.Need(t, rig.Spring)
	t.Parallel()
	node, classes := rig.StartNode(t, "group.initial.rebalance.delay.ms=0"), t.TempDir()
	rig.Run(t, rig.Spring.Compile(classes, "testdata/Shop.java"))
	expect := func(output string, patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(output) {
				t.Errorf("nothing is like %q:\n%s", pattern, output)
			}
		}
	}
	// The second run grows and reconfigures the topic, and hears only its own records.
	for run, heard := range [][]string{
		{"orders-0 at 0: order-123 Order placed", "orders-0 at 1: order-123 Order shipped"},
		{`orders-(0 at 2|[1-4] at 0): order-123 Order placed`, `orders-4 at [01]: order-123 Order shipped`},
	} {
		partitions, retention := 1+4*run, 3_600_000*(run+1)
		expect(rig.Run(t, rig.Spring.Java(classes, "shop.Shop", fmt.Sprint("--partitions=", partitions), fmt.Sprint("--retention=", retention),
			"--spring.kafka.bootstrap-servers="+node.Address, "--spring.kafka.consumer.auto-offset-reset=earliest",
			"--spring.kafka.admin.modify-topic-configs=true", "--spring.kafka.admin.fail-fast=true", "--logging.level.root=warn")), heard...)
		expect(rig.Run(t, rig.Odradek(t, "topics", "--describe", "--topic", "orders", "--bootstrap-server", node.Address)),
			fmt.Sprintf(`PartitionCount: %d\b.*retention.ms=%d`, partitions, retention))
	}
}
