// Bench measures Odradek and Apache Kafka, one after the other, with the same
// client on the same machine: first one node, then a cluster of three. It prints
// a Markdown table, and exits with 1 if Odradek is behind Kafka by more than the
// noise, or an outage lasts over its limit. It needs Linux.
//
//	go run ./scenarios/bench [-nodes 1|3] [-groups | -quotas | -transactions] [odradek] [kafka]
//	go run ./scenarios/bench -zookeeper
//	go run ./scenarios/bench -compaction MIB
//
// docs/performance.md has the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"odradek/scenarios/internal/rig"
)

// kafkaJVM is the heap and the collector that Kafka's start script chooses.
var kafkaJVM = strings.Fields("-Xms1g -Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:MaxInlineLevel=15")

// noise is how far two runs of one broker differ where both only wait for the kernel.
const noise = 1.2

// A figure is one measurement. Lower is better.
type figure struct {
	name         string
	value, limit float64
}

func main() {
	log.SetFlags(0)
	only := flag.Int("nodes", 0, "measure only with 1 node or only with 3")
	groups := flag.Bool("groups", false, "measure only how soon a large group settles, on 1 node")
	quotas := flag.Bool("quotas", false, "measure only a throttled client and its neighbour, on 1 node")
	transactions := flag.Bool("transactions", false, "measure only transactions")
	zooKeeper := flag.Bool("zookeeper", false, "measure only a controller's takeover on ZooKeeper")
	compaction := flag.Int("compaction", 0, "measure only Odradek's compaction, of so many MiB and of ten times as many")
	if flag.Parse(); *compaction > 0 {
		if err := compareCompactions(*compaction); err != nil {
			log.Fatal(err)
		}
		return
	}
	if *zooKeeper {
		figures, err := measureTakeovers()
		if err != nil {
			log.Fatal(err)
		}
		conclude(figures, nil)
		return
	}
	sizes, subjects := []int{1, 3}, flag.Args()
	if len(subjects) == 0 {
		subjects = []string{"odradek", "kafka"}
	}
	alone := *groups || *quotas
	if slices.ContainsFunc(subjects, func(s string) bool { return s != "odradek" && s != "kafka" }) || *only != 0 && (alone || !slices.Contains(sizes, *only)) || alone && *transactions || *groups && *quotas {
		log.Fatal("usage: bench [-nodes 1|3] [-groups | -quotas | -transactions] [odradek] [kafka]")
	}
	if *only != 0 || alone {
		sizes = []int{max(*only, 1)}
	}
	part := (*session).measureAll
	switch {
	case *groups:
		part = (*session).measureGroups
	case *quotas:
		part = (*session).measureQuotas
	case *transactions:
		part = (*session).measureOnlyTransactions
	}
	results := map[string][]figure{}
	for _, nodes := range sizes {
		for _, subject := range subjects {
			figures, err := measure(subject, nodes, part)
			if err != nil {
				log.Fatalf("%s: %v", subject, err)
			}
			results[subject] = append(results[subject], figures...)
		}
	}
	conclude(results["odradek"], results["kafka"])
}

func conclude(ours, theirs []figure) {
	if missed := report(ours, theirs); len(missed) > 0 {
		log.Fatalf("missed: %s", strings.Join(missed, "; "))
	}
}

func measure(subject string, nodes int, part func(*session) error) ([]figure, error) {
	dir, err := os.MkdirTemp("", "odradek-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the figures matter more
	cluster, err := prepare(dir, subject == "kafka", nodes)
	if err != nil {
		return nil, err
	}
	defer cluster.Kill()
	s := &session{subject: subject, cluster: cluster, dir: dir}
	if nodes > 1 {
		s.prefix = fmt.Sprintf("%d replicas, ", nodes)
	}
	err = part(s)
	return s.figures, err
}

func prepare(dir string, kafka bool, nodes int) (*rig.Cluster, error) {
	if err := rig.ApacheKafka.Missing(); kafka && err != nil {
		return nil, err
	}
	switch {
	case nodes > 1:
		return rig.NewCluster(dir, rig.Layout{Brokers: nodes, Kafka: kafka, JVM: kafkaJVM})
	case kafka:
		broker, err := rig.NewKafka(dir, kafkaJVM, "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1")
		return rig.Alone(broker), err
	default:
		broker, err := rig.NewNode(dir)
		return rig.Alone(broker), err
	}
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
		ratio, behind := "", ours != nil && f.value > f.limit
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
