package whatif

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"odradek/cmd/odradek/internal/table"
)

// Print writes the report for a terminal.
func (r Report) Print(out io.Writer) error {
	fmt.Fprintf(out, "cluster   %s\ntopic     %s\nproducer  %s\n\n", r.Cluster, r.Topic, r.Producer)
	rows := table.Table{{"FAULT", "ACKNOWLEDGED BUT LOST", "DUPLICATES", "LONGEST OUTAGE", "PREVENTED BY"}}
	for _, row := range r.Faults {
		rows.Add(row.Fault, row.cell(row.Lost, fmt.Sprint(row.Lost.Worst, " of ", row.Lost.Acknowledged)), row.cell(row.Duplicates, fmt.Sprint(row.Duplicates.Worst)),
			row.cell(row.OutageMs, seconds(row.OutageMs.Worst)), row.prevention())
	}
	if err := rows.Print(out); err != nil {
		return err
	}
	if len(r.Seeds) > 1 {
		fmt.Fprintf(out, "Each figure is the worst of %d runs. Add --fault and --seed to replay one, and --html FILE to draw it.\n", len(r.Seeds))
	}
	for _, row := range r.Faults {
		r.explain(out, row)
	}
	if len(r.Skipped) > 0 {
		fmt.Fprintln(out, "\nNot simulated:")
	}
	for _, s := range r.Skipped {
		printSkipped(out, s)
	}
	return nil
}

func seconds(ms int64) string { return fmt.Sprintf("%.1fs", float64(ms)/1000) }

func (row Row) cell(h Harm, figure string) string {
	if h.Runs == 0 && len(row.Broken) > 0 {
		return "unknown"
	} else if h.Runs == 0 {
		return "0"
	}
	return fmt.Sprintf("%s (seed %d)", figure, h.Seed)
}

func (row Row) prevention() string {
	var words []string
	for _, harm := range []struct {
		*Remedy
		name string
	}{{row.Lost.Remedy, "loss"}, {row.Duplicates.Remedy, "duplicates"}} {
		switch {
		case harm.Remedy == nil:
		case !harm.Confirmed:
			words = append(words, "(none found for the "+harm.name+")")
		default:
			for _, c := range harm.Changes {
				if !slices.Contains(words, c.String()) {
					words = append(words, c.String())
				}
			}
		}
	}
	return strings.Join(words, " ")
}

func (r Report) explain(out io.Writer, row Row) {
	if row.Lost.Runs+row.Duplicates.Runs+len(row.Broken) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s: %s\n", row.Fault, row.About)
	r.explainHarm(out, "loss", row.Lost)
	r.explainHarm(out, "duplicates", row.Duplicates)
	if len(row.Broken) > 0 {
		first := row.Broken[0]
		fmt.Fprintf(out, "  %d of %s could not be judged: %s\n  %s\n", len(row.Broken), plural(len(r.Seeds), "run"), first.Replay, first.Why)
	}
}

func (r Report) explainHarm(out io.Writer, name string, h Harm) {
	if h.Runs == 0 {
		return
	}
	var changes []string
	for _, c := range h.Remedy.Changes {
		changes = append(changes, fmt.Sprintf("%v (%s)", c, c.Of))
	}
	fmt.Fprintf(out, "  %s in %d of %s: %s\n", name, h.Runs, plural(len(r.Seeds), "run"), h.Replay)
	if h.Remedy.Confirmed {
		fmt.Fprintf(out, "  none when run again with %s; the longest outage is then %s\n", strings.Join(changes, ", "), seconds(h.Remedy.OutageMs))
	} else {
		fmt.Fprintf(out, "  no setting that whatif knows prevents it on this cluster; tried: %s\n", cmp.Or(strings.Join(changes, ", "), "nothing, as all are set"))
	}
}

// printSkipped names keys, and never a value, which may be a password.
func printSkipped(out io.Writer, s Skipped) {
	const width, most = 100, 50
	line := fmt.Sprintf("  %s, %s:", s.Of, s.Why)
	keys := s.Keys[:min(len(s.Keys), most)]
	for _, key := range keys {
		if key = fmt.Sprintf("%.80s", table.Shown(key)); len(line)+len(key) >= width {
			fmt.Fprintln(out, line)
			line = "     "
		}
		line += " " + key
	}
	if len(keys) < len(s.Keys) {
		line += fmt.Sprintf(" and %d more", len(s.Keys)-len(keys))
	}
	fmt.Fprintln(out, line)
}
