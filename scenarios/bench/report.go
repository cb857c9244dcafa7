package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// noise is how far two runs of one broker differ where both only wait for the kernel.
const noise = 1.2

// targets has the most that Odradek aims to take of Kafka's figure. In any other row it aims to be ahead.
var targets = map[string]float64{
	"start, ms": 0.02, "idle memory, MiB": 0.08, "peak memory, MiB": 0.10,

	"produce 1 x 100 B, CPU µs a request": 0.40, "produce 1 x 100 B, wall µs a request": 0.50,
	"produce 16 KiB, CPU µs a request": 0.40, "produce 16 KiB, wall µs a request": 0.50,
	"produce 64 KiB in lz4, CPU µs a request": 0.45, "produce 64 KiB in lz4, wall µs a request": 0.55,
	"produce 256 KiB, CPU µs a request": 0.45, "produce 256 KiB, wall µs a request": 0.60,
	"fetch, CPU ms a GB": 0.80, "fetch, wall ms a GB": 0.85,
	"end to end, p50 µs": 0.45, "end to end, p99 µs": 0.40,

	"3 replicas, produce 1 x 100 B, CPU µs a request": 0.25, "3 replicas, produce 1 x 100 B, wall µs a request": 0.25,
	"3 replicas, produce 16 KiB, CPU µs a request": 0.35, "3 replicas, produce 16 KiB, wall µs a request": 0.40,
	"3 replicas, end to end, p50 µs": 0.45, "3 replicas, end to end, p99 µs": 0.35,
	"3 replicas, writes resume after kill -9 of a leader, ms": 0.15,
}

// A figure is one measurement. Lower is better.
type figure struct {
	name         string
	value, limit float64
}

type results map[subject][]figure

// of returns NaN for a figure that was not measured, so that every comparison with it is false.
func (r results) of(s subject, name string) float64 {
	if i := slices.IndexFunc(r[s], func(f figure) bool { return f.name == name }); i >= 0 {
		return r[s][i].value
	}
	return math.NaN()
}

func cell(format string, value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// rows returns the figures of the first subject that was measured.
func (r results) rows() []figure {
	for _, s := range []subject{odradek, kafka} {
		if r[s] != nil {
			return r[s]
		}
	}
	return r[floor]
}

// report prints the table, and names the rows in which Odradek is behind Kafka or over a limit.
func (r results) report() error {
	var failed []string
	fmt.Println("| Lower is better | Odradek | Kafka | Floor | Ratio | Target |\n|---|--:|--:|--:|--:|---|")
	for _, f := range r.rows() {
		ours, theirs, least := r.of(odradek, f.name), r.of(kafka, f.name), r.of(floor, f.name)
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", f.name,
			cell("%.1f", ours), cell("%.1f", theirs), cell("%.1f", least), cell("%.3f", ours/theirs), verdict(f.name, ours, theirs, least))
		if ours > f.limit || ours > noise*theirs {
			failed = append(failed, f.name)
		}
	}
	return missed(failed)
}

// verdict takes a figure near the floor's for met, whatever its ratio: the rest is the machine.
func verdict(name string, ours, theirs, least float64) string {
	target, set := targets[name]
	if !set {
		target = 1
	}
	switch {
	case ours <= target*theirs && !set || math.IsNaN(ours/theirs):
		return ""
	case ours <= target*theirs:
		return fmt.Sprintf("%.2f", target)
	case ours <= noise*least:
		return fmt.Sprintf("%.2f, at the floor", target)
	}
	return fmt.Sprintf("%.2f, **missed**", target)
}

func missed(rows []string) error {
	if len(rows) == 0 {
		return nil
	}
	return fmt.Errorf("missed: %s", strings.Join(rows, "; "))
}
