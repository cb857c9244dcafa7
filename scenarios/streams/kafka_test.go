//go:build peers

package streams

import (
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestAnApplicationRunsOnApacheKafka(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	scaleAndRestart(startSecured(t, true, "secret"))
}
