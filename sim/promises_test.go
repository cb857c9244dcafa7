package sim

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"

	"odradek/checker"
)

// kindsInTheSource finds the constants of checker.Kind, and the first argument of each call of a Fail or a fail.
func kindsInTheSource(t *testing.T) map[checker.Kind]bool {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "odradek/checker", "odradek/sim", "odradek/sim/internal/world", "odradek/sim/internal/oracle", "odradek/sim/internal/workload", "odradek/sim/internal/zookeeper")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal(err)
	}
	found := map[checker.Kind]bool{}
	for _, p := range loaded {
		for _, object := range p.TypesInfo.Defs {
			if c, ok := object.(*types.Const); ok && c.Type().String() == "odradek/checker.Kind" {
				found[checker.Kind(constant.StringVal(c.Val()))] = true
			}
		}
		for expression := range p.TypesInfo.Types {
			call, ok := expression.(*ast.CallExpr)
			if !ok || !strings.HasSuffix(strings.ToLower(types.ExprString(call.Fun)), ".fail") {
				continue
			}
			switch kind := types.ExprString(call.Args[0]); {
			case p.TypesInfo.Types[call.Args[0]].Value != nil:
				found[checker.Kind(constant.StringVal(p.TypesInfo.Types[call.Args[0]].Value))] = true
			case strings.HasSuffix(kind, `" + what`):
				stem := strings.Split(kind, `"`)[1]
				found[checker.Kind(stem+"tombstone")], found[checker.Kind(stem+"marker")] = true, true
			case kind != "kind" && p.PkgPath != "odradek/sim/internal/zookeeper": // which passes its caller's on
				t.Errorf("%v: the kind %s is not a constant", p.Fset.Position(call.Pos()), kind)
			}
		}
	}
	delete(found, stopped)
	return found
}

func TestEveryKindOfViolationHasItsPromise(t *testing.T) {
	if diff := cmp.Diff(slices.Sorted(maps.Keys(kindsInTheSource(t))), slices.Sorted(maps.Keys(promises))); diff != "" {
		t.Errorf("-source +table:\n%s", diff)
	}
	page, err := os.ReadFile("../docs/promises.md")
	if err != nil {
		t.Fatal(err)
	}
	for kind := range promises {
		if !strings.Contains(string(page), "`"+string(kind)+"`") {
			t.Errorf("docs/promises.md lacks `%s`", kind)
		}
	}
}
