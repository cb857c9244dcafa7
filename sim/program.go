package sim

import (
	"fmt"
	"time"

	"odradek/checker"
	"odradek/node/env"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/workload"
	"odradek/sim/internal/world"
	"odradek/sim/internal/zookeeper"
)

// RunProgram is the simulated twin of realio.Run. It runs program as the first
// machine of a process on a host without faults, and returns the error that it
// halts with. A panic is an error too, and so is a process that does not halt
// within a simulated hour.
func RunProgram(seed uint64, program env.Program) error {
	p := plan.Scenarios()[0].Generate(seed)
	return runAlone(world.New(seed, p.Network, nil), p.Nodes[0].Hardware, program)
}

// RunWithZooKeeper is [RunProgram] beside an ensemble that grants timeouts from
// 400 ms to 4 s. A step of a machine may call cut(true), which breaks the
// connections with the servers and refuses new ones until cut(false).
func RunWithZooKeeper(seed uint64, program func(servers []string, cut func(bool)) env.Program) error {
	p := plan.Scenarios()[0].Generate(seed)
	// The shortest session must be able to live.
	p.Network.Delay, p.Network.BytesPerSecond = min(p.Network.Delay, 5*time.Millisecond), 0
	w := world.New(seed, p.Network, nil)
	ensemble := zookeeper.New(w, seed, zookeeper.Options{Servers: 1 + 2*int(seed%3), Tick: 200 * time.Millisecond, Lag: 20 * time.Millisecond})
	err := runAlone(w, p.Nodes[0].Hardware, program(zookeeper.Addresses(ensemble.Servers), ensemble.Refuse))
	if violations := checker.Check(&checker.History{Multis: ensemble.History()}); err == nil && len(violations) > 0 {
		return fmt.Errorf("%v", violations[0])
	}
	return err
}

func runAlone(w *world.World, hardware world.Hardware, program env.Program) error {
	host := w.AddHost("localhost", hardware)
	var halt error
	host.Start(program, world.Hooks{Halted: func(err error) { halt = err }})
	if !w.Run(time.Hour, func() bool { return !host.Running() }) {
		w.Fail(workload.Liveness, "the process did not halt")
	}
	if failure := w.Failure(); failure != nil {
		return fmt.Errorf("%s: %s", failure.Kind, failure.Message)
	}
	return halt
}
