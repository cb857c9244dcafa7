//go:build peers && long

package shipping

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

// A user has a shell in an empty directory, and what was installed on its PATH.
type user struct {
	t        *testing.T
	bin, dir string
	address  string // stands for localhost:9092, which may be another program's
}

func newUser(t *testing.T, bin string) user {
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	return user{t, bin, t.TempDir(), address}
}

func (u user) shell(line string) *exec.Cmd {
	command := exec.Command("bash", "-o", "pipefail", "-c", strings.ReplaceAll(line, "localhost:9092", u.address))
	command.Dir = u.dir
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KAFKA_") || strings.HasPrefix(v, "CLUSTER_ID=") })
	command.Env = append(command.Env, "PATH="+u.bin+string(os.PathListSeparator)+os.Getenv("PATH"), "TMPDIR="+u.dir)
	return command
}

func (u user) run(line string) string {
	u.t.Helper()
	return rig.Run(u.t, u.shell(line))
}

// serve runs a line beside the test, and returns once it listens at the user's address.
func (u user) serve(line string) (kill func()) {
	u.t.Helper()
	kill = rig.Background(u.t, u.shell("exec "+line))
	rig.Must(u.t, rig.Await(func() error {
		conn, err := net.Dial("tcp", u.address)
		if err == nil {
			err = conn.Close()
		}
		return err
	}))
	return kill
}

// build runs a command in a directory, without the bound on its time that suits other commands.
func build(t *testing.T, dir string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = dir
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, said)
	}
}
