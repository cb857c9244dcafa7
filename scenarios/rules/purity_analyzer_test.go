package rules

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// purity finds what would make a run depend on anything but its events.
var purity = &analysis.Analyzer{
	Name: "purity",
	Doc:  "reports concurrency, real time, real I/O, unseeded randomness, floats and map order",
	Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
				fault := impurity(pass.TypesInfo, n, stack)
				if fault != "" {
					pass.Reportf(n.Pos(), "impure: %s", fault)
				}
				return fault == ""
			})
		}
		return nil, nil
	},
}

var (
	bannedImports = []string{"crypto/rand", "golang.org/x/sys", "hash/maphash", "net", "os", "runtime", "sync", "syscall", "unique", "weak"}
	// These sit under a banned path, and are plain computation.
	allowedImports = []string{"net/netip", "net/url"}

	bannedFunctions = map[string][]string{
		"time":     {"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"},
		"context":  {"WithTimeout", "WithDeadline", "AfterFunc"},
		"log/slog": {"Default", "Debug", "Info", "Warn", "Error", "Log"},
		"fmt":      {"Print", "Printf", "Println"},
	}
)

func impurity(info *types.Info, n ast.Node, stack []ast.Node) string {
	switch n := n.(type) {
	case *ast.GoStmt:
		return "goroutine"
	case *ast.SelectStmt, *ast.ChanType, *ast.SendStmt:
		return "channel"
	case *ast.ImportSpec:
		return bannedImport(n)
	case *ast.RangeStmt:
		if _, ok := info.TypeOf(n.X).Underlying().(*types.Map); ok {
			return "range over a map"
		}
	case *ast.AssignStmt:
		return sharedState(info, n.Lhs...)
	case *ast.IncDecStmt:
		return sharedState(info, n.X)
	case *ast.Ident:
		if f, ok := info.Uses[n].(*types.Func); ok && f.Pkg() != nil && f.Signature().Recv() == nil {
			return bannedFunction(info, f, stack)
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return "channel"
		}
	case *ast.BinaryExpr:
		basic, ok := info.TypeOf(n.X).Underlying().(*types.Basic)
		if ok && basic.Info()&types.IsFloat != 0 && info.Types[n].Value == nil {
			return "floating point" // processors fuse and round differently
		}
	}
	return ""
}

func bannedImport(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value)
	if slices.ContainsFunc(bannedImports, func(root string) bool { return within(path, root) }) && !slices.Contains(allowedImports, path) {
		return "import of " + path
	}
	return ""
}

func within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

func bannedFunction(info *types.Info, f *types.Func, stack []ast.Node) string {
	path, name := f.Pkg().Path(), f.Name()
	switch {
	case slices.Contains(bannedFunctions[path], name):
		return "use of " + f.FullName()
	case within(path, "math/rand") && !strings.HasPrefix(name, "New"):
		return "global randomness"
	case path == "maps" && slices.Contains([]string{"All", "Keys", "Values"}, name) && !sortedAtOnce(info, stack):
		return "map order"
	}
	return ""
}

// sortedAtOnce recognises slices.Sorted(maps.Keys(m)) and its kin from the name Keys.
func sortedAtOnce(info *types.Info, stack []ast.Node) bool {
	const selectorAndCall = 2
	outer, ok := stack[len(stack)-selectorAndCall-1].(*ast.CallExpr)
	if !ok {
		return false
	}
	f := typeutil.StaticCallee(info, outer)
	return f != nil && strings.HasPrefix(f.FullName(), "slices.Sorted")
}

// sharedState finds a write to a package's variable, which all nodes of a
// simulation, and all simulations of a sweep, would share.
func sharedState(info *types.Info, targets ...ast.Expr) string {
	for _, target := range targets {
		switch e := target.(type) {
		case *ast.IndexExpr:
			if fault := sharedState(info, e.X); fault != "" {
				return fault
			}
		case *ast.SelectorExpr:
			if fault := sharedState(info, e.X, e.Sel); fault != "" {
				return fault
			}
		case *ast.Ident:
			if v, ok := info.Uses[e].(*types.Var); ok && v.Kind() == types.PackageVar {
				return "write to the package variable " + e.Name
			}
		}
	}
	return ""
}
