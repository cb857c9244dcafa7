//go:build peers || long

package process

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"odradek/scenarios/internal/rig"
)

// shellBlock is a block of commands, and what the block right after it says that they print.
var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:```text\n(.*?)\n```)?")

// freeStem returns four digits with which the ports that end in 1, 2 and 3 are free.
func freeStem(t *testing.T, from int) string {
	for stem := from + os.Getpid()%200; stem < from+400; stem++ {
		free := 0
		for n := 1; n <= 3; n++ {
			if l, err := net.Listen("tcp", fmt.Sprintf("localhost:%d%d", stem, n)); err == nil && l.Close() == nil {
				free++
			}
		}
		if free == 3 {
			return fmt.Sprint(stem)
		}
	}
	t.Fatal("no ports are free")
	return ""
}

func TestTheCommandsOfTheSecurityPageLockACluster(t *testing.T) {
	rig.Need(t, rig.OpenSSL)
	binary, err := rig.Binary()
	rig.Must(t, err)
	page, err := os.ReadFile("../../docs/security.md")
	rig.Must(t, err)
	dir, bin := t.TempDir(), t.TempDir()
	rig.Must(t, os.Symlink(binary, filepath.Join(bin, "odradek")))

	blocks, script := shellBlock.FindAllStringSubmatch(string(page), -1), "set -e\n"
	for i, block := range blocks {
		if script += fmt.Sprintf("{\n%s} > %d.out 2>&1", block[1], i); block[2] != "" {
			script += " || true"
		}
		script += "\n"
	}
	shell := exec.Command("bash", "-c", strings.NewReplacer(":1909", ":"+freeStem(t, 1100), ":2909", ":"+freeStem(t, 1500)).Replace(script)+"touch done")
	shell.Dir, shell.Env = dir, append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	shell.Args[2] = `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT; ` + shell.Args[2]
	_ = rig.RunUntil(ctx, shell, nil) // the file tells whether it came to its end

	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		return string(text)
	}
	_, unfinished := os.Stat(filepath.Join(dir, "done"))
	for i, block := range blocks {
		if output := read(fmt.Sprint(i, ".out")); unfinished != nil || !strings.Contains(output, block[2]) {
			t.Errorf("%s\nprints\n%s\nand the page says %q; the run came to its end: %t", block[1], output, block[2], unfinished == nil)
		}
	}
	if log := read("node1.log") + read("node2.log") + read("node3.log"); !strings.Contains(log, "principal=User:shop") || strings.Contains(log, "change-me") || t.Failed() {
		t.Errorf("the logs must have the denial, and no password:\n%s", log)
	}
}
