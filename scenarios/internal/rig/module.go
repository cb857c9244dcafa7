package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Module is a user's, outside the checkout, that has this one by a replace.
type Module struct{ Dir string }

// NewModule returns one without any code.
func NewModule(t testing.TB) Module {
	root, m := filepath.Dir(strings.TrimSpace(Run(t, exec.Command("go", "env", "GOMOD")))), Module{t.TempDir()}
	// Our own requirements stand in for go mod tidy, which would need the network.
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		Must(t, err)
		Must(t, os.WriteFile(filepath.Join(m.Dir, name), text, 0o600))
	}
	Run(t, m.Go("mod", "edit", "-module=example.com/shop", "-require=odradek@v0.0.0", "-replace=odradek="+root))
	return m
}

// Go returns a command of the go tool there.
func (m Module) Go(args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Dir, command.Env = m.Dir, append(os.Environ(), "GOWORK=off")
	return command
}

// CopyExamples adds each Go block of a page whose first line is a comment with a file's name.
func (m Module) CopyExamples(t testing.TB, page string) {
	text, err := os.ReadFile(page)
	Must(t, err)
	for _, block := range strings.Split(string(text), "```go\n// ")[1:] {
		block, _, _ = strings.Cut(block, "```")
		if name, code, _ := strings.Cut(block, "\n"); strings.HasSuffix(name, ".go") {
			Must(t, os.WriteFile(filepath.Join(m.Dir, name), []byte(code), 0o600))
		}
	}
}
