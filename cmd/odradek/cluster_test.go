package main

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"odradek/realio/cluster"
)

// patience bounds every wait for a cluster. Only a failing test waits it out.
const patience = 30 * time.Second

// scriptState is what a script has started, for its later commands.
type scriptState struct {
	cluster *cluster.Cluster
	dev     *exec.Cmd
	serving *identity // a certificate for loopback
	untold  []example // of the manual, which the script has not run
}

type stateKey struct{}

func setUpState(e *testscript.Env) error {
	e.Values[stateKey{}] = new(scriptState)
	return nil
}

func stateOf(ts *testscript.TestScript) *scriptState { return ts.Value(stateKey{}).(*scriptState) }

// cluster NODES [key=value]... starts a cluster for the rest of the script, and
// sets $NODE to the flag that reaches it, $REGISTRY to that of its schema registry, and $URL to node 1's.
func startCluster(ts *testscript.TestScript, _ bool, args []string) {
	nodes, err := strconv.Atoi(args[0])
	ts.Check(err)
	overrides, err := parseOverrides(args[1:])
	ts.Check(err)
	log, err := os.Create(ts.MkAbs("cluster.log"))
	ts.Check(err)
	ts.Defer(func() {
		ts.Check(log.Close())
		ts.Logf("%s", ts.ReadFile("cluster.log"))
	})
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	c, err := cluster.Start(ctx, cluster.Options{Nodes: nodes, Dir: ts.MkAbs("data"), Overrides: overrides, Log: slog.New(slog.NewTextHandler(log, nil))})
	ts.Check(err)
	ts.Defer(func() { ts.Check(c.Close()) })
	stateOf(ts).cluster = c
	ts.Setenv("NODE", "--bootstrap-server="+c.Bootstrap())
	ts.Setenv("REGISTRY", "--schema-registry="+c.Registry())
	ts.Setenv("URL", c.URLs()[0])
}

// broker stop|start ID does that to one node of the cluster.
func switchBroker(ts *testscript.TestScript, _ bool, args []string) {
	c := stateOf(ts).cluster
	id, err := strconv.Atoi(args[1])
	ts.Check(err)
	if args[0] == "stop" {
		ts.Check(c.StopNode(id))
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	ts.Check(c.StartNode(ctx, id))
}

// eventually PATTERN COMMAND... repeats a command until it succeeds with output that matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	for deadline := time.Now().Add(patience); ts.Exec(args[1], args[2:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")); {
		if time.Now().After(deadline) {
			ts.Fatalf("the output never matched %#q", args[0])
		}
		time.Sleep(100 * time.Millisecond)
	}
}
