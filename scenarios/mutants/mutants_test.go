package mutants

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

// An edit replaces the one occurrence of a text in a file under node/internal.
type edit struct{ file, old, new string }

// A mutant has several edits where protections overlap.
type mutant struct {
	name  string
	edits []edit
}

var mutants = slices.Concat(producerMutants, storageMutants, fetchMutants, replicationMutants, controllerMutants, zooKeeperMutants, cleanupMutants, groupMutants, transactionMutants, securityMutants, streamMutants, schemaMutants, mirrorMutants, diskMutants, blindMutants)

// apply returns the mutated sources by absolute path.
func (m mutant) apply() (map[string]string, error) {
	sources := map[string]string{}
	for _, e := range m.edits {
		path, err := filepath.Abs(filepath.Join(root, "node/internal", e.file))
		if err != nil {
			return nil, err
		}
		if _, ok := sources[path]; !ok {
			source, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			sources[path] = string(source)
		}
		if count := strings.Count(sources[path], e.old); count != 1 {
			return nil, fmt.Errorf("%s: %q is in %s %d times, not once; make the mutant follow the code", m.name, e.old, e.file, count)
		}
		sources[path] = strings.Replace(sources[path], e.old, e.new, 1)
	}
	return sources, nil
}

func TestEveryMutantStillApplies(t *testing.T) {
	for _, m := range mutants {
		if _, err := m.apply(); err != nil {
			t.Error(err)
		}
	}
}
