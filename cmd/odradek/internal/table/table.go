package table

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A Table is a heading and rows.
type Table [][]string

// New returns a table without rows. Spaces separate the words of its heading.
func New(heading string) Table { return Table{strings.Fields(heading)} }

// Add appends a row of values, each as [fmt.Sprint] prints it.
func (t *Table) Add(values ...any) {
	row := make([]string, len(values))
	for i, value := range values {
		row[i] = fmt.Sprint(value)
	}
	*t = append(*t, row)
}

// Without drops the columns that have these headings.
func (t Table) Without(drop bool, headings string) (kept Table) {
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

// Print aligns the columns, and puts a dash into an empty cell.
func (t Table) Print(out io.Writer) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		for i, cell := range row {
			row[i] = cmp.Or(Shown(cell), "-")
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	return columns.Flush()
}

// Shown quotes an id that a terminal would not show as it is. Any client can choose one.
func Shown(text string) string {
	if quoted := strconv.Quote(text); quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}
