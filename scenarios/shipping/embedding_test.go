package shipping

import (
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestAnotherModuleRunsTheEmbeddingPagesTest(t *testing.T) {
	t.Parallel()
	m := rig.NewModule(t)
	m.CopyExamples(t, "../../docs/embedding.md")
	if said := rig.Run(t, m.Go("test", "-v", "-vet=off", "-timeout=2m", ".")); !strings.Contains(said, "--- PASS") {
		t.Errorf("its test has said:\n%s", said)
	}
}
