package streams

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

const manual = "../../docs/streams.md"

func TestTheManualsProgramRunsFromAnotherModule(t *testing.T) {
	t.Parallel()
	m := rig.NewModule(t)
	m.CopyExamples(t, manual)
	said := rig.Run(t, m.Go("test", "-v", "-vet=off", ".", "-rapid.seed=1", "-rapid.checks=10"))
	if strings.Count(said, "--- PASS") != 2 {
		t.Errorf("its tests have said:\n%s", said)
	}

	rig.Run(t, m.Go("build", "-o", "words", "."))
	s := newSite(t, rig.StartNode(t, quickGroups...).Address, "lines", "counts")
	words := exec.Command(filepath.Join(m.Dir, "words"), s.address)
	words.Dir = m.Dir
	rig.Background(t, words)
	s.write("lines", "To be or not to be")
	s.awaitCounts("counts", map[string]int64{"to": 2, "be": 2, "or": 1, "not": 1})
}

func TestTheManualsTestCatchesATopologyThatCountsTwice(t *testing.T) {
	if !rig.Long {
		t.Skip("runs in the long tier")
	}
	m := rig.NewModule(t)
	m.CopyExamples(t, manual)
	path := filepath.Join(m.Dir, "main_test.go")
	code, err := os.ReadFile(path)
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(path, bytes.ReplaceAll(code, []byte("ExactlyOnce"), []byte("AtLeastOnce")), 0o600))
	said, _ := m.Go("test", "-vet=off", ".", "-rapid.seed=1", "-rapid.checks=1000", "-rapid.shrinktime=5s").CombinedOutput()
	if !bytes.Contains(said, []byte("broken promise (invariant): Each word is counted once.")) {
		t.Errorf("its tests have said:\n%s", said)
	}
}
