//go:build peers || long

package mutants

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"odradek/scenarios/internal/rig"
)

// switchName is the variable of the environment that names the mutant in force.
const switchName = "ODRADEK_MUTANT"

// A build is one odradek for many mutants, as compiling costs more than catching
// most of them. Each function that a mutant changes begins with a copy of its
// changed body, which runs instead if the environment names that mutant.
type build struct {
	binary string
	has    map[string]bool
}

var (
	shared   *build // once a test has needed it
	buildDir string
)

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "odradek-mutants-"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(buildDir); err != nil {
		log.Fatal(err)
	}
}

// A program makes the commands of an odradek that has a mutant in it.
type program func(args ...string) *exec.Cmd

// program compiles a mutant on its own only if it changes more than the bodies of functions.
func (m mutant) program(t *testing.T) program {
	if shared == nil {
		shared = new(buildAll(t, chosen()))
	}
	binary := shared.binary
	if !shared.has[m.name] {
		sources, err := m.apply()
		rig.Must(t, err)
		binary = compile(t, t.TempDir(), sources)
	}
	return func(args ...string) *exec.Cmd {
		command := exec.Command(binary, args...)
		command.Env = append(os.Environ(), switchName+"="+m.name)
		return command
	}
}

func buildAll(t *testing.T, all []mutant) build {
	b, files := build{has: map[string]bool{}}, map[string]*switched{}
	for _, m := range all {
		sources, err := m.apply()
		rig.Must(t, err)
		branches := map[*switched]map[int]string{}
		for path, text := range sources {
			if files[path] == nil {
				original, err := os.ReadFile(path)
				rig.Must(t, err)
				files[path] = &switched{source: parse(t, string(original)), branches: map[int]string{}}
			}
			if changed, ok := files[path].branchesFor(m.name, parse(t, text)); ok {
				branches[files[path]] = changed
			}
		}
		if b.has[m.name] = len(branches) == len(sources); b.has[m.name] {
			for file, changed := range branches {
				for position, branch := range changed {
					file.branches[position] += branch
				}
			}
		}
	}
	sources := map[string]string{}
	for path, file := range files {
		sources[path] = file.String()
		sources[filepath.Join(filepath.Dir(path), "mutant_in_force.go")] = fmt.Sprintf("package %s\nimport \"os\"\nvar mutantInForce = os.Getenv(%q)\n", file.tree.Name, switchName)
	}
	b.binary = compile(t, buildDir, sources)
	return b
}

// compile returns the path of an odradek that has these sources in place of its own.
func compile(t *testing.T, dir string, sources map[string]string) string {
	replace := map[string]string{}
	for path, text := range sources {
		replace[path] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		rig.Must(t, os.WriteFile(replace[path], []byte(text), 0o600))
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	rig.Must(t, err)
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "odradek")
	rig.Must(t, os.WriteFile(overlay, text, 0o600))
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlay, "-o", binary, "odradek/cmd/odradek").CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return binary
}

type source struct {
	text string
	tree *ast.File
}

func parse(t *testing.T, text string) source {
	tree, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	rig.Must(t, err)
	return source{text, tree}
}

func (s source) offset(p token.Pos) int            { return int(p - s.tree.FileStart) }
func (s source) between(from, to token.Pos) string { return s.text[s.offset(from):s.offset(to)] }
func (s source) of(n ast.Node) string              { return s.between(n.Pos(), n.End()) }

// A switched is a file with the branches to put into it, by their offsets.
type switched struct {
	source
	branches map[int]string
}

// branchesFor returns one for each function that differs in mutated, unless something else does.
func (s *switched) branchesFor(name string, mutated source) (branches map[int]string, ok bool) {
	if len(s.tree.Decls) != len(mutated.tree.Decls) {
		return nil, false
	}
	branches = map[int]string{}
	for i, declaration := range s.tree.Decls {
		if s.of(declaration) == mutated.of(mutated.tree.Decls[i]) {
			continue
		}
		was, wasFunction := declaration.(*ast.FuncDecl)
		is, isFunction := mutated.tree.Decls[i].(*ast.FuncDecl)
		if !wasFunction || !isFunction || s.between(was.Pos(), was.Body.Pos()) != mutated.between(is.Pos(), is.Body.Pos()) {
			return nil, false
		}
		call := fmt.Sprintf("func() %s(); return", mutated.of(is.Body))
		if is.Type.Results != nil {
			call = fmt.Sprintf("return func() %s %s()", mutated.of(is.Type.Results), mutated.of(is.Body))
		}
		branches[s.offset(was.Body.Lbrace)+1] = fmt.Sprintf("if mutantInForce == %q { %s }\n", name, call)
	}
	return branches, true
}

func (s *switched) String() string {
	text := s.text
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(s.branches))) {
		text = text[:at] + s.branches[at] + text[at:]
	}
	return text
}
