package reassign

import (
	"fmt"
	"slices"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/table"
)

// show prints what a plan does to each partition and to each broker.
func (v survey) show(s client.Session, plan Plan, z sizes) error {
	partitions := table.New("PARTITION FROM TO COPIES")
	var moves, reordered int
	var bytes int64
	for _, p := range client.Sorted(plan) {
		added, copies := len(without(plan[p], v.bound[p])), ""
		if added > 0 && len(z[p]) > 0 {
			copies = inUnits(int64(added) * z.whole(p))
		}
		partitions.Add(p, client.JoinBrokers(v.bound[p]...), client.JoinBrokers(plan[p]...), copies)
		moves, bytes, reordered = moves+added, bytes+int64(added)*z.whole(p), reordered+one(plan[p][0] != v.bound[p][0])
	}
	for _, t := range []table.Table{partitions, v.loads(plan)} {
		if err := t.Print(s.Out); err != nil {
			return err
		}
		fmt.Fprintln(s.Out)
	}
	amount := ""
	if len(z) > 0 {
		amount = " (" + inUnits(bytes) + ")"
	}
	fmt.Fprintf(s.Out, "The plan moves %d %s%s, and changes %d %s.\n", moves, plural("replica", moves), amount, reordered, plural("preferred leader", reordered))
	v.warnOfRacks(s, plan)
	return nil
}

func (v survey) loads(plan Plan) table.Table {
	heldBefore, ledBefore := v.bound.loads()
	held, led := v.after(plan).loads()
	ids := v.live.NodeIDs()
	for id := range heldBefore {
		ids = append(ids, id)
	}
	brokers := table.New("BROKER RACK REPLICAS LEADERS")
	for _, id := range distinct(ids) {
		brokers.Add(id, v.rack(id), fmt.Sprint(heldBefore[id], " -> ", held[id]), fmt.Sprint(ledBefore[id], " -> ", led[id]))
	}
	return brokers
}

// loads counts each broker's replicas, and the partitions that prefer it as their leader.
func (plan Plan) loads() (held, led map[int32]int) {
	held, led = map[int32]int{}, map[int32]int{}
	for _, replicas := range plan {
		led[replicas[0]]++
		for _, id := range replicas {
			held[id]++
		}
	}
	return held, led
}

func (v survey) warnOfRacks(s client.Session, plan Plan) {
	span := func(replicas []int32) int {
		var racks []string
		for _, id := range replicas {
			if rack := v.rack(id); rack != "" && !slices.Contains(racks, rack) {
				racks = append(racks, rack)
			}
		}
		return len(racks)
	}
	narrowed := slices.DeleteFunc(client.Sorted(plan), func(p client.Partition) bool { return span(plan[p]) >= span(v.bound[p]) })
	if len(narrowed) > 0 {
		fmt.Fprintf(s.Warnings, "warning: %d %s, such as %s, will be in fewer racks than now\n", len(narrowed), plural("partition", len(narrowed)), narrowed[0])
	}
}

func inUnits(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprint(bytes, " B")
	}
	amount, prefixes := float64(bytes)/(1<<10), "KMGTPE"
	for ; amount >= 1<<10; amount /= 1 << 10 {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", amount, prefixes[0])
}
