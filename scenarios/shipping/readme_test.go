//go:build peers && long

package shipping

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

const checkout = "../.."

var (
	// uninstalled are the ways to call the binary from a checkout.
	uninstalled = strings.NewReplacer("go run ./cmd/odradek", "odradek", "./odradek", "odradek")
	comment     = regexp.MustCompile(`\s+#.*`)
	call        = regexp.MustCompile(`(?:^|\| )odradek ([a-z-]+)`)
)

// firstScreen returns the lines that call odradek, in the blocks above the README's first section.
func firstScreen(t *testing.T, readme string) (lines []string) {
	text, err := os.ReadFile(readme)
	rig.Must(t, err)
	screen, _, _ := strings.Cut(string(text), "\n## ")
	for i, part := range strings.Split(screen, "```") {
		for line := range strings.Lines(part) {
			if line = strings.TrimSpace(comment.ReplaceAllString(uninstalled.Replace(line), "")); i%2 == 1 && call.MatchString(line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// follow takes each server that the first screen offers, and runs its other lines: all
// those that need a cluster, and with the first server the rest too.
func follow(t *testing.T, bin, readme, properties string) {
	var servers, others []string
	for _, line := range firstScreen(t, readme) {
		if name := call.FindStringSubmatch(line)[1]; name == "server" || name == "dev" {
			servers = append(servers, line)
		} else {
			others = append(others, line)
		}
	}
	if len(servers) == 0 || len(others) == 0 {
		t.Fatalf("the first screen has the servers %q and the commands %q", servers, others)
	}
	for i, server := range servers {
		u := newUser(t, bin)
		kill := u.serveAsTold(server)
		var said string
		for _, line := range others {
			name := call.FindStringSubmatch(line)[1]
			switch isClient := strings.Contains(u.run("odradek "+name+" --help"), "--bootstrap-server"); {
			case isClient && !strings.Contains(line, "--bootstrap-server"):
				line += " --bootstrap-server localhost:9092"
			case !isClient && (i > 0 || testing.Short()):
				continue
			case strings.Contains(line, " server.properties"): // the reader's own
				u.run("cp '" + properties + "' .")
				// The defaults lose records if all nodes lose power, and a loss is exit status 1.
				line = "{ " + line + "; test $? = 1; } | grep 'power-cut: all nodes lose power'"
			}
			if name == "verify" {
				line += " --duration 2s"
			}
			t.Log(line)
			said += u.run(line)
		}
		if kill(); !strings.Contains(said, "hello\n") {
			t.Errorf("after %q the record has not come back:\n%s", server, said)
		}
	}
}

// serveAsTold changes only the ports.
func (u *user) serveAsTold(line string) (kill func()) {
	if call.FindStringSubmatch(line)[1] == "server" {
		return u.serve(line + " --override listeners=PLAINTEXT://localhost:9092")
	}
	kill = rig.Background(u.t, u.shell("exec "+line+" --port 0 > dev.out"))
	rig.Must(u.t, rig.Await(func() error {
		said, _ := os.ReadFile(filepath.Join(u.dir, "dev.out")) // it is not there at first
		_, addresses, _ := strings.Cut(string(said), "bootstrap.servers=")
		u.address, _, _ = strings.Cut(addresses, ",")
		_, _, err := net.SplitHostPort(u.address)
		return err
	}))
	return kill
}

// A clone has what is committed, and no more.
func TestTheFirstScreenWorksAfterACloneAndGoInstall(t *testing.T) {
	root, err := filepath.Abs(checkout)
	rig.Must(t, err)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("this is no git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	build(t, clone, "git", "clone", "--quiet", "file://"+root, ".")
	build(t, clone, "env", "GOBIN="+bin, "GOWORK=off", "go", "install", "./cmd/odradek")
	follow(t, bin, filepath.Join(clone, "README.md"), filepath.Join(clone, "cmd/odradek/dist/server.properties"))
}
