package main

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// dev [FLAG]... runs odradek dev on free ports until interrupt. It sets $NODE to
// the flag that reaches it, $REGISTRY to that of its registry, and $PORT to the first broker's.
func startDev(ts *testscript.TestScript, _ bool, flags []string) {
	dev := exec.Command("odradek", append([]string{"dev", "--port", "0"}, flags...)...)
	log := new(strings.Builder)
	dev.Dir, dev.Stderr, dev.Env = ts.MkAbs("."), log, append(os.Environ(), "TMPDIR="+ts.Getenv("TMPDIR"))
	out, err := dev.StdoutPipe()
	ts.Check(err)
	ts.Check(dev.Start())
	stateOf(ts).dev = dev
	kill := func() { _ = dev.Process.Kill() } // it may have ended
	ts.Defer(func() {
		kill()
		_ = dev.Wait() // interrupt has judged it, unless the script failed
		ts.Logf("%s", log)
	})
	defer time.AfterFunc(patience, kill).Stop()
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if addresses, ready := strings.CutPrefix(lines.Text(), "bootstrap.servers="); ready {
			_, port, err := net.SplitHostPort(strings.Split(addresses, ",")[0])
			ts.Check(err)
			ts.Setenv("NODE", "--bootstrap-server="+addresses)
			ts.Setenv("PORT", port)
		} else if urls, last := strings.CutPrefix(lines.Text(), "schema.registry.url="); last {
			ts.Setenv("REGISTRY", "--schema-registry="+urls)
			return
		}
	}
	ts.Fatalf("the cluster did not start")
}

// interrupt is Ctrl-C for dev, which must then end well and soon.
func interruptDev(ts *testscript.TestScript, _ bool, _ []string) {
	dev := stateOf(ts).dev
	defer time.AfterFunc(patience/3, func() { _ = dev.Process.Kill() }).Stop()
	ts.Check(dev.Process.Signal(os.Interrupt))
	ts.Check(dev.Wait())
}
