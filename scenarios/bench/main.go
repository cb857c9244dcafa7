// Bench measures Odradek, Apache Kafka and a floor, one after the other, with the
// same client on the same machine. It prints a Markdown table, and exits with 1 if
// Odradek is behind Kafka by more than the noise, or a figure is over its limit.
// It needs Linux.
//
//	go run ./scenarios/bench [-nodes 1|3] [odradek] [kafka] [floor]
//	go run ./scenarios/bench -conditions | -groups | -quotas | -transactions | -curve FILE.svg [odradek] [kafka]
//	go run ./scenarios/bench -scale partitions,failover,connections,log,groups [odradek] [kafka]
//	go run ./scenarios/bench -siege | -zookeeper
//	go run ./scenarios/bench -compaction MIB
//
// docs/performance.md has the method.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

// A part is rows that are measured on one fresh node or cluster.
type part struct {
	nodes   int
	measure func(*session) error
	// plain says that the floor can serve it, and secure that it needs a listener with TLS.
	plain, secure bool
}

type flags struct {
	nodes, compaction                                          int
	conditions, groups, quotas, siege, transactions, zooKeeper bool
	curve, scale                                               string
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 4 && os.Args[1] == serveFloorArgument {
		log.Fatal(serveFloor(os.Args[2], os.Args[3]))
	}
	var f flags
	flag.IntVar(&f.nodes, "nodes", 0, "measure only the main rows, with 1 node or with 3")
	flag.BoolVar(&f.conditions, "conditions", false, "measure only TLS, syncs, many connections, a cold reader and Kafka's own tools, on 1 node")
	flag.BoolVar(&f.groups, "groups", false, "measure only how soon a large group settles, on 1 node")
	flag.BoolVar(&f.quotas, "quotas", false, "measure only a throttled client and its neighbour, on 1 node")
	flag.BoolVar(&f.siege, "siege", false, "measure only Odradek's memory and delay while clients abuse it")
	flag.BoolVar(&f.transactions, "transactions", false, "measure only transactions")
	flag.BoolVar(&f.zooKeeper, "zookeeper", false, "measure only a controller's takeover on ZooKeeper")
	flag.IntVar(&f.compaction, "compaction", 0, "measure only Odradek's compaction, of so many MiB and of ten times as many")
	flag.StringVar(&f.curve, "curve", "", "measure only latency against throughput, and draw it into this SVG `file`")
	flag.StringVar(&f.scale, "scale", "", "measure only these `jobs`, or all, each at one size and at ten times that")
	flag.Parse()
	if err := f.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (f *flags) run(names []string) error {
	subjects, err := chooseSubjects(names)
	switch {
	case err != nil:
		return err
	case flag.NFlag() > 1 && (flag.NFlag() > 2 || !f.transactions || f.nodes == 0):
		return errors.New("only -nodes and -transactions go together")
	case f.nodes != 0 && f.nodes != 1 && f.nodes != 3:
		return errors.New("-nodes is 1 or 3")
	case f.compaction > 0:
		return compareCompactions(f.compaction)
	case f.scale != "":
		return compareScales(strings.Split(f.scale, ","), subjects)
	case f.siege:
		figures, err := odradek.measure(part{nodes: 1, measure: (*session).measureSiege})
		return cmp.Or(err, results{odradek: figures}.report())
	case f.zooKeeper:
		figures, err := measureTakeovers()
		return cmp.Or(err, results{odradek: figures}.report())
	}
	all := results{}
	for _, p := range f.parts() {
		for _, subject := range subjects {
			if subject == floor && !p.plain || f.nodes != 0 && f.nodes != p.nodes {
				continue
			}
			figures, err := subject.measure(p)
			if err != nil {
				return fmt.Errorf("%s: %w", subject, err)
			}
			all[subject] = append(all[subject], figures...)
		}
	}
	if f.curve != "" {
		err = all.drawCurve(f.curve)
	}
	return errors.Join(err, all.report())
}

func (f *flags) parts() []part {
	conditions := part{nodes: 1, measure: (*session).measureConditions, secure: true}
	parts := []part{{nodes: 1, measure: (*session).measureNode, plain: true}, {nodes: 3, measure: (*session).measureCluster}}
	switch {
	case f.conditions:
		return []part{conditions}
	case f.groups:
		return []part{{nodes: 1, measure: (*session).measureGroups}}
	case f.quotas:
		return []part{{nodes: 1, measure: (*session).measureQuotas}}
	case f.curve != "":
		return []part{{nodes: 1, measure: (*session).measureCurve}}
	case f.transactions:
		return []part{{nodes: 1, measure: (*session).measureOnlyTransactions}, {nodes: 3, measure: (*session).measureOnlyTransactions}}
	case f.nodes != 0:
		return parts
	}
	return slices.Insert(parts, 1, conditions)
}
