// Bench measures one Odradek node and one Apache Kafka broker, one after the
// other, with the same client on the same machine. It prints a Markdown table,
// and exits with 1 if Odradek is behind Kafka by more than the noise, or takes
// over a second to serve again after kill -9. It needs Linux.
//
//	go run ./scenarios/bench [odradek] [kafka]
//
// docs/performance.md has the method.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"odradek/scenarios/internal/rig"
)

// kafkaJVM is the heap and the collector that Kafka's start script chooses.
var kafkaJVM = strings.Fields("-Xms1g -Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:MaxInlineLevel=15")

const (
	// noise is how far two runs of one broker differ where both only wait for the kernel.
	noise        = 1.2
	maxRestartMs = 1000
)

// A figure is one measurement. Lower is better.
type figure struct {
	name  string
	value float64
}

func main() {
	log.SetFlags(0)
	subjects := os.Args[1:]
	if len(subjects) == 0 {
		subjects = []string{"odradek", "kafka"}
	}
	results := map[string][]figure{}
	for _, subject := range subjects {
		var err error
		if results[subject], err = measureSubject(subject); err != nil {
			log.Fatalf("%s: %v", subject, err)
		}
	}
	if missed := report(results["odradek"], results["kafka"]); len(missed) > 0 {
		log.Fatalf("missed: %s", strings.Join(missed, "; "))
	}
}

func measureSubject(subject string) ([]figure, error) {
	dir, err := os.MkdirTemp("", "odradek-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the figures matter more
	var broker *rig.Broker
	switch subject {
	case "odradek":
		broker, err = rig.NewNode(dir)
	case "kafka":
		if err = rig.ApacheKafka.Missing(); err == nil {
			broker, err = rig.NewKafka(dir, kafkaJVM)
		}
	default:
		err = errors.New("the subjects are odradek and kafka")
	}
	if err != nil {
		return nil, err
	}
	defer broker.Kill()
	s := &session{subject: subject, broker: broker, dir: dir}
	err = s.measureAll()
	return s.figures, err
}

// report prints the table, in which either column may be empty, and returns the rows that miss.
func report(ours, theirs []figure) (missed []string) {
	cell := func(figures []figure, row int) string {
		if figures == nil {
			return ""
		}
		return fmt.Sprintf("%.1f", figures[row].value)
	}
	rows := ours
	if rows == nil {
		rows = theirs
	}
	fmt.Println("| Lower is better | Odradek | Kafka | Ratio |\n|---|--:|--:|--:|")
	for row, f := range rows {
		ratio, behind := "", ours != nil && f.name == restartFigure && f.value > maxRestartMs
		if ours != nil && theirs != nil {
			ratio, behind = fmt.Sprintf("%.3f", f.value/theirs[row].value), behind || f.value > noise*theirs[row].value
		}
		fmt.Printf("| %s | %s | %s | %s |\n", f.name, cell(ours, row), cell(theirs, row), ratio)
		if behind {
			missed = append(missed, f.name)
		}
	}
	return missed
}
