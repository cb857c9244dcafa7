//go:build unix

// Simulator measures how fast the simulator runs on one core, checkers and garbage
// collection included. It prints a Markdown table, and exits with 1 if a figure
// misses its target. With fleet, it simulates a failover among 3 and among 30 brokers instead.
//
//	go run ./scenarios/bench/simulator [-seeds N] [-cpuprofile FILE] [busy] [swarm]
//	go run ./scenarios/bench/simulator fleet
//
// docs/simulation.md has the figures.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"odradek/sim"
)

//go:embed busy.plan
var busyPlan string

const busyRuns = 5

// A figure is a measurement, which must be at least its target, or at most.
type figure struct {
	name          string
	value, target float64
	atMost        bool
}

func main() {
	log.SetFlags(0)
	seeds := flag.Uint64("seeds", 501, "how many seeds of the swarm to run")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	parts := flag.Args()
	if len(parts) == 0 {
		parts = []string{"busy", "swarm"}
	}
	if slices.Equal(parts, []string{"fleet"}) {
		if err := compareFleets(); err != nil {
			log.Fatal(err)
		}
		return
	}
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(800) // as odradek sim sweep does
	figures, err := measure(parts, max(*seeds, 1), *profile)
	if err != nil {
		log.Fatal(err)
	}
	if missed := report(figures); len(missed) > 0 {
		log.Fatalf("missed: %s", strings.Join(missed, "; "))
	}
}

func measure(parts []string, seeds uint64, profile string) (figures []figure, err error) {
	if profile != "" {
		file, createErr := os.Create(profile)
		if createErr != nil {
			return nil, createErr
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, file.Close())
		}()
	}
	for _, part := range parts {
		var more []figure
		switch part {
		case "busy":
			more, err = measureBusy()
		case "swarm":
			more, err = measureSwarm(seeds)
		default:
			err = fmt.Errorf("%q is neither busy nor swarm", part)
		}
		if err != nil {
			return nil, err
		}
		figures = append(figures, more...)
	}
	return figures, nil
}

func measureBusy() ([]figure, error) {
	plan, err := sim.ParsePlan("busy.plan", busyPlan)
	if err != nil {
		return nil, err
	}
	var rates []float64
	for range busyRuns {
		result, cpu, err := timed(plan)
		if err != nil {
			return nil, err
		}
		rates = append(rates, float64(result.Events)/cpu.Seconds())
	}
	return []figure{{name: "busy cluster of 3, events a second", value: median(rates), target: 500_000}}, nil
}

func measureSwarm(seeds uint64) ([]figure, error) {
	swarm, err := sim.FindScenario(sim.DefaultScenario)
	if err != nil {
		return nil, err
	}
	var cpuMs, seconds, operations []float64
	for seed := range seeds {
		result, cpu, err := timed(swarm.Plan(seed + 1))
		if err != nil {
			return nil, err
		}
		cpuMs = append(cpuMs, cpu.Seconds()*1000)
		seconds = append(seconds, float64(result.SimulatedMs)/1000)
		operations = append(operations, float64(result.Operations))
	}
	return []figure{
		{name: "median swarm seed, ms of CPU", value: median(cpuMs), target: 100, atMost: true},
		{name: "median swarm seed, simulated seconds", value: median(seconds), target: 30},
		{name: "median swarm seed, client operations", value: median(operations), target: 200},
	}, nil
}

// timed runs a plan, which must pass, and returns the CPU time that the process spent on it.
func timed(plan sim.Plan) (sim.Result, time.Duration, error) {
	var before, after syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	result := sim.Run(plan, sim.Options{})
	if err = errors.Join(err, syscall.Getrusage(syscall.RUSAGE_SELF, &after)); !result.OK {
		err = fmt.Errorf("seed %d of %s fails: %v", result.Seed, result.Scenario, result.Violations)
	}
	return result, time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()), err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func report(figures []figure) (missed []string) {
	fmt.Println("| | Measured | Target |\n|---|--:|--:|")
	for _, f := range figures {
		bound, misses := "at least", f.value < f.target
		if f.atMost {
			bound, misses = "at most", f.value > f.target
		}
		fmt.Printf("| %s | %.1f | %s %.0f |\n", f.name, f.value, bound, f.target)
		if misses {
			missed = append(missed, f.name)
		}
	}
	return missed
}
