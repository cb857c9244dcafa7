//go:build peers

package process

import (
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestALockedClusterOnZooKeeperKeepsItsACLsUsersAndQuotasOverARestart(t *testing.T) {
	t.Parallel()
	e, protocols := rig.StartEnsemble(t, 1), []string{"SASL_SSL"}
	if rig.Long {
		protocols = append(protocols, "SSL")
	}
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			lockedClusterSurvivesRestarts(t, rig.Layout{Brokers: 3, Protocol: protocol, Ensemble: e, Chroot: "/" + protocol, Properties: []string{"zookeeper.session.timeout.ms=6000"}})
		})
	}
}
