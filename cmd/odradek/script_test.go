package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"odradek": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: setUpState,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"node": startNode, "deadend": deadEnd, "exits": exits, "text": writeText,
			"cluster": startCluster, "broker": switchBroker, "eventually": eventually, "dev": startDev, "interrupt": interruptDev,
			"begin": beginTransaction, "certify": certify, "issuer": startIssuer, "windows": saveAsWindows,
			"told": runAsTold, "untold": checkUntold,
		},
	})
}

// node [FILE] [key=value]... starts a node for the rest of the script. It sets
// $NODE to the flag that reaches its first listener, and $NAME to each one's address. With http.listener it sets $REGISTRY too.
// Keys in capitals are its whole environment.
func startNode(ts *testscript.TestScript, _ bool, properties []string) {
	server := exec.Command("odradek", "server", "--override", "listeners=PLAINTEXT://127.0.0.1:0")
	if len(properties) > 0 && !strings.Contains(properties[0], "=") {
		server, properties = exec.Command("odradek", "server", properties[0]), properties[1:]
	}
	for _, property := range properties {
		if name, _, _ := strings.Cut(property, "="); name == strings.ToUpper(name) {
			server.Env = append(server.Env, property)
		} else {
			server.Args = append(server.Args, "--override", property)
		}
	}
	server.Dir = ts.MkAbs(".")
	log, err := server.StderrPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() {
		ts.Check(server.Process.Signal(syscall.SIGTERM))
		ts.Check(server.Wait())
	})
	for lines := bufio.NewScanner(log); lines.Scan(); ts.Logf("%s", lines.Text()) {
		if _, url, listening := strings.Cut(lines.Text(), " url="); listening {
			ts.Setenv("REGISTRY", "--schema-registry="+strings.Fields(url)[0])
		}
		if _, bound, serving := strings.Cut(lines.Text(), " listeners="); serving {
			for _, listener := range slices.Backward(strings.Split(strings.Fields(bound)[0], ",")) {
				name, address, _ := strings.Cut(listener, "://")
				ts.Setenv(name, address)
				ts.Setenv("NODE", "--bootstrap-server="+address)
			}
			go io.Copy(io.Discard, log) //nolint:errcheck // it only keeps the pipe from filling
			return
		}
	}
	ts.Fatalf("the node did not start")
}

// deadend sets $SILENT to an address that accepts connections and never
// answers, and $CLOSED to one that refuses them.
func deadEnd(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	// The near end of a connection holds a port on which nothing listens.
	conn, err := net.Dial("tcp", listener.Addr().String())
	ts.Check(err)
	ts.Defer(func() { ts.Check(errors.Join(conn.Close(), listener.Close())) })
	ts.Setenv("SILENT", listener.Addr().String())
	ts.Setenv("CLOSED", conn.LocalAddr().String())
}

// exits STATUS COMMAND... is exec for a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// text [COUNT STRING]... prints each string, with Go's escapes, so many times.
func writeText(ts *testscript.TestScript, _ bool, args []string) {
	for ; len(args) > 0; args = args[2:] {
		count, err := strconv.Atoi(args[0])
		ts.Check(err)
		text, err := strconv.Unquote(`"` + args[1] + `"`)
		ts.Check(err)
		_, err = io.WriteString(ts.Stdout(), strings.Repeat(text, count))
		ts.Check(err)
	}
}

// windows FROM TO [utf-16] copies a file as Notepad or PowerShell would save it, with a byte order mark and CRLF.
func saveAsWindows(ts *testscript.TestScript, _ bool, args []string) {
	form := unicode.UTF8BOM
	if slices.Contains(args[2:], "utf-16") {
		form = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	saved, err := form.NewEncoder().String(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(saved), 0o600))
}
