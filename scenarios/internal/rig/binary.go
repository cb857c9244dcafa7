package rig

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Binary returns the path of odradek, built from this checkout once per process.
// The environment variable ODRADEK names another to use.
func Binary() (string, error) { return buildOnce() }

var buildOnce = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("ODRADEK"); path != "" {
		return filepath.Abs(path)
	}
	root, err := Output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "odradek"))
	if err != nil {
		return "", err
	}
	// A lasting place lets go build skip the link. Each checkout has its own.
	checkout := sha256.Sum256([]byte(strings.TrimSpace(root)))
	dir := cached("bin", fmt.Sprintf("%x", checkout[:6]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}

	// go test runs packages side by side, and each of them comes here.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close() //nolint:errcheck // closing only unlocks
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "odradek")
	_, err = Output(exec.Command("go", "build", "-buildvcs=false", "-o", path, "odradek/cmd/odradek"))
	return path, err
})

// cached returns a path in the directory that install-peers.sh fills.
func cached(elements ...string) string {
	base := os.Getenv("XDG_CACHE_HOME")
	if base == "" {
		base = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(base, "odradek", filepath.Join(elements...))
}
