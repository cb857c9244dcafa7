package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"odradek/cmd/odradek/internal/table"
	"odradek/node/mirror"
)

func printMirrorStatus(out io.Writer, reports []mirror.Report, asJSON bool) error {
	for i, r := range reports {
		if asJSON {
			encoder := json.NewEncoder(out)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(r); err != nil {
				return err
			}
			continue
		}
		if i > 0 {
			fmt.Fprintln(out)
		}
		if err := printFlow(out, r); err != nil {
			return err
		}
	}
	return nil
}

func printFlow(out io.Writer, r mirror.Report) error {
	known := func(n int64) string {
		if n < 0 {
			return "?"
		}
		return strconv.FormatInt(n, 10)
	}
	rows, lag := table.New("TOPIC PARTITION COPY END COPIED LAG MISSED STATE"), int64(0)
	for _, p := range r.Partitions {
		rows.Add(p.Topic, p.Partition, p.Copy, known(p.End), known(p.Copied), known(p.Lag), p.Missed, p.State)
		if lag += p.Lag; p.Lag < 0 || lag < p.Lag {
			lag = -1 << 62
		}
	}
	seen := "the mirror has never run"
	if r.SeenMs > 0 {
		seen = fmt.Sprintf("the mirror was last seen %v ago", max(time.Since(time.UnixMilli(r.SeenMs)), 0).Round(time.Second))
	}
	fmt.Fprintf(out, "%s: lag %s in %d partitions; %s\n", r.Flow, known(lag), len(r.Partitions), seen)
	if err := rows.Without(!slices.ContainsFunc(r.Partitions, func(p mirror.Progress) bool { return p.Missed > 0 }), "MISSED").Print(out); err != nil {
		return err
	}
	for _, trouble := range r.Troubles {
		quoted := strconv.QuoteToGraphic(trouble) // a broker's words, and a group's name
		fmt.Fprintln(out, quoted[1:len(quoted)-1])
	}
	return nil
}
