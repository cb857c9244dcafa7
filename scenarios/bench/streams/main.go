// Streams measures a windowed count in the stream library and in Java's Kafka Streams, one
// after the other, on the same records in one Odradek node. It prints a Markdown table, and exits
// with 1 if the library is slower, or takes over a quarter of the memory. It needs Linux.
//
//	go run ./scenarios/bench/streams [-records 10000000]
//
// docs/performance.md has the method.
package main

import (
	"bufio"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"odradek/scenarios/internal/rig"
)

//go:embed WindowedCount.java
var javaSource []byte

// A setting is one row. The words are Kafka's.
type setting struct{ guarantee, store string }

// A measure is what a run has taken.
type measure struct {
	perSecond, mebibytes float64
}

type bench struct {
	dir, address string
	records      int
	runs         int
}

func main() {
	log.SetFlags(0)
	records := flag.Int("records", 10_000_000, "how many to count; the second half is timed")
	heap := flag.String("heap", "128m", "Java's")
	if flag.Parse(); flag.NArg() > 0 {
		log.Fatal(count(flag.Args()))
	}
	if err := compare(*records, *heap); err != nil {
		log.Fatal(err)
	}
}

func compare(records int, heap string) error {
	dir, err := os.MkdirTemp("", "odradek-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the figures matter more
	node, err := rig.NewNode(dir, "group.initial.rebalance.delay.ms=0")
	if err != nil {
		return err
	}
	defer node.Kill()
	source := filepath.Join(dir, "WindowedCount.java")
	if err := errors.Join(rig.KafkaStreams.Missing(), os.WriteFile(source, javaSource, 0o600), node.Start()); err != nil {
		return err
	}
	b := &bench{dir: dir, address: node.Address, records: records}
	if _, err := rig.Output(rig.KafkaStreams.Compile(dir, source)); err != nil {
		return err
	}
	if err := b.fill(); err != nil {
		return err
	}
	java := rig.KafkaStreams.JavaWith([]string{"-Xmx" + heap, "-XX:+UseG1GC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"}, dir, "WindowedCount").Args
	fmt.Println("| Windowed count | Records/s | Java's | Ratio | Peak MiB | Java's | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
	var missed error
	for _, s := range []setting{{"at_least_once", "disk"}, {"exactly_once_v2", "disk"}, {"at_least_once", "memory"}, {"exactly_once_v2", "memory"}} {
		ours, ourErr := b.measure(os.Args[:1], s)
		theirs, theirErr := b.measure(java, s)
		if err := errors.Join(ourErr, theirErr); err != nil {
			return err
		}
		speed, memory := ours.perSecond/theirs.perSecond, ours.mebibytes/theirs.mebibytes
		fmt.Printf("| `%s`, %s | %.0f | %.0f | %.2f | %.0f | %.0f | %.2f |\n", s.guarantee, s.store, ours.perSecond, theirs.perSecond, speed, ours.mebibytes, theirs.mebibytes, memory)
		if speed < 1 || memory > 0.25 {
			missed = errors.Join(missed, fmt.Errorf("missed: %s, %s", s.guarantee, s.store))
		}
	}
	return missed
}

// measure runs a program that prints a line at the middle of the input, and one at its end.
func (b *bench) measure(program []string, s setting) (m measure, _ error) {
	b.runs++
	name := fmt.Sprint("count", b.runs)
	if err := b.create(name); err != nil {
		return m, err
	}
	command := exec.Command(program[0], slices.Concat(program[1:], []string{b.address, name, strconv.Itoa(b.records), s.guarantee, s.store, b.dir})...)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		return m, err
	}
	defer command.Wait()         //nolint:errcheck // it is killed
	defer command.Process.Kill() //nolint:errcheck // it may have failed before
	var marks []time.Time
	for lines := bufio.NewScanner(output); len(marks) < 2; marks = append(marks, time.Now()) {
		if !lines.Scan() {
			return m, fmt.Errorf("%s has ended early", program[0])
		}
	}
	if err := b.check(name); err != nil {
		return m, fmt.Errorf("%s: %w", program[0], err)
	}
	kib, err := rig.MemoryKiB(command.Process.Pid, "VmHWM")
	return measure{float64(b.records/2) / marks[1].Sub(marks[0]).Seconds(), float64(kib) / 1024}, err
}
