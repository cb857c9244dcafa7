package rules

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

func load(t *testing.T, mode packages.LoadMode, patterns ...string) []*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: "../.."}, patterns...)
	if err != nil || packages.PrintErrors(loaded) > 0 || len(loaded) < len(patterns) {
		t.Fatalf("loading %v gave %d packages: %v", patterns, len(loaded), err)
	}
	return loaded
}

func TestThePurityCheckSeesEachKindOfImpurity(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), purity, "impure")
}

func TestNodesAndSimulatedRunsArePure(t *testing.T) {
	pure := load(t, packages.LoadSyntax|packages.NeedModule, "./node/...", "./netsim/...", "./disksim/...", "./sim/...")
	// A sweep spreads whole runs over the cores, and is no part of any.
	pure = slices.DeleteFunc(pure, func(p *packages.Package) bool { return p.PkgPath == "odradek/sim/sweep" })
	graph, err := checker.Analyze([]*analysis.Analyzer{purity}, pure, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Errorf("%s: %v", action.Package, action.Err)
		}
		for _, d := range action.Diagnostics {
			t.Errorf("%s: %s", action.Package.Fset.Position(d.Pos), d.Message)
		}
	}
}

// arrows says what each room may import of the others. The first match holds.
var arrows = []struct {
	room    string
	imports []string
}{
	{"node/env", nil},
	{"node", []string{"node"}},
	{"netsim", []string{"node/env"}},
	{"disksim", []string{"node/env"}},
	{"checker", nil},
	{"internal/doctables", nil},
	{"realio", []string{"node"}},
	{"sim", []string{"node", "netsim", "disksim", "checker"}},
	{"cmd", []string{"node", "realio", "sim", "checker"}},
	{"scenarios", []string{"node", "realio", "netsim", "disksim", "sim", "checker"}},
}

func mayImport(from, to string) bool {
	for _, a := range arrows {
		if within(from, a.room) {
			return within(to, a.room) || slices.ContainsFunc(a.imports, func(room string) bool { return within(to, room) })
		}
	}
	return false
}

func TestImportsPointOneWay(t *testing.T) {
	for _, wrong := range [][2]string{{"node/internal/log", "realio"}, {"checker", "node"}, {"netsim", "node/config"}, {"sim", "realio"}, {"util", "node"}} {
		if mayImport(wrong[0], wrong[1]) {
			t.Errorf("the arrows let %s import %s", wrong[0], wrong[1])
		}
	}
	for _, p := range load(t, packages.NeedName|packages.NeedImports, "./...") {
		from := strings.TrimPrefix(p.PkgPath, "odradek/")
		if !mayImport(from, from) {
			t.Errorf("%s is in no room", from)
		}
		for path := range p.Imports {
			if to, ours := strings.CutPrefix(path, "odradek/"); ours && !mayImport(from, to) {
				t.Errorf("%s imports %s", from, to)
			}
		}
	}
}
