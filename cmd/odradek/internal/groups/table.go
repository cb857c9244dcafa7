package groups

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A table is a heading and rows.
type table [][]string

func newTable(heading string) table { return table{strings.Fields(heading)} }

// without drops the columns that have these headings.
func (t table) without(drop bool, headings string) (kept table) {
	for _, row := range t {
		var cells []string
		for i, cell := range row {
			if !drop || !strings.Contains(" "+headings+" ", " "+t[0][i]+" ") {
				cells = append(cells, cell)
			}
		}
		kept = append(kept, cells)
	}
	return kept
}

func (t table) print(out io.Writer) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		for i, cell := range row {
			row[i] = cmp.Or(shown(cell), "-")
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	return columns.Flush()
}

// shown quotes an id that a terminal would not show as it is. Any client can choose one.
func shown(text string) string {
	if quoted := strconv.Quote(text); quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}
