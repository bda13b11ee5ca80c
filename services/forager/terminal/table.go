package terminal

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	columnGap = 2
	// Extra columns are left out before any text is cut to less than readableWidth.
	readableWidth = 24
	leastWidth    = 8
	// pipedPadding keeps one very long cell from padding every row of piped output.
	pipedPadding = 80
)

// Column is a heading, and what becomes of its cells when the terminal is too narrow.
type Column struct {
	heading string
	// cut is nil for cells that are of no use unless whole.
	cut   func(text string, width int) string
	extra bool
}

// Whole is a column that is never cut, such as a number or an id.
func Whole(heading string) Column { return Column{heading: heading} }

// Extra is a column that is shown whole or left out.
func Extra(heading string) Column { return Column{heading: heading, extra: true} }

// Words is a column whose cells may lose their end.
func Words(heading string) Column { return Column{heading: heading, cut: cutEnd} }

// Address is a column whose cells may lose their middle, since URLs often differ only at the end.
func Address(heading string) Column { return Column{heading: heading, cut: cutMiddle} }

// Table prints rows in columns that fit the terminal. Piped output is never cut.
// Rows are held until the printer is next flushed or prints a line; columns may widen then.
type Table struct {
	out     *Printer
	columns []Column
	held    [][]string
	// widest is each column's widest cell so far.
	widest []int
	// shown is the columns' indexes, settled when the headings are printed.
	shown []int
}

// Table starts a table, which prints nothing unless it gets a row.
func (p *Printer) Table(columns ...Column) *Table {
	p.table.release()
	p.table = &Table{out: p, columns: columns, widest: make([]int, len(columns))}
	headings := make([]string, len(columns))
	for i, column := range columns {
		headings[i] = column.heading
	}
	p.table.Row(headings...)
	return p.table
}

// Row adds a cell for each column.
func (t *Table) Row(cells ...string) {
	for i, cell := range cells {
		cells[i] = Plain(cell)
		t.widest[i] = max(t.widest[i], uniseg.StringWidth(cells[i]))
	}
	t.held = append(t.held, cells)
}

func (t *Table) release() {
	if t == nil || t.shown == nil && len(t.held) < 2 {
		return
	}
	if t.shown == nil {
		t.choose()
	}
	widths := t.widths()
	for _, row := range t.held {
		t.print(row, widths)
	}
	t.held = nil
}

// choose leaves out extra columns, the widest first, until the rest can be read.
func (t *Table) choose() {
	needed := -columnGap
	var extras []int
	for i, column := range t.columns {
		t.shown = append(t.shown, i)
		if needed += columnGap + t.widest[i]; column.cut != nil {
			needed -= max(t.widest[i]-readableWidth, 0)
		} else if column.extra {
			extras = append(extras, i)
		}
	}
	slices.SortStableFunc(extras, func(a, b int) int { return t.widest[b] - t.widest[a] })
	for _, extra := range extras {
		if t.out.width > 0 && needed > t.out.width {
			needed -= columnGap + t.widest[extra]
			t.shown = slices.DeleteFunc(t.shown, func(i int) bool { return i == extra })
		}
	}
}

// widths gives the columns that may be cut the greatest common limit at which the table fits.
func (t *Table) widths() []int {
	widths, limit := slices.Clone(t.widest), t.out.width
	if limit == 0 {
		limit = pipedPadding
	}
	for ; ; limit-- {
		total := -columnGap
		for _, i := range t.shown {
			if t.columns[i].cut != nil {
				widths[i] = min(widths[i], limit)
			}
			total += columnGap + widths[i]
		}
		if t.out.width == 0 || total <= t.out.width || limit <= leastWidth {
			return widths
		}
	}
}

func (t *Table) print(cells []string, widths []int) {
	var line strings.Builder
	for _, i := range t.shown {
		cell, width := cells[i], uniseg.StringWidth(cells[i])
		if t.out.width > 0 && width > widths[i] {
			cell = t.columns[i].cut(cell, widths[i])
			width = uniseg.StringWidth(cell)
		}
		line.WriteString(cell + strings.Repeat(" ", max(widths[i]-width, 0)+columnGap))
	}
	_, _ = t.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

func cutEnd(text string, width int) string { return head(text, width-1) + "…" }

func cutMiddle(text string, width int) string {
	if _, rest, hasScheme := strings.Cut(text, "://"); hasScheme {
		text = rest
	}
	excess := uniseg.StringWidth(text) - width
	if excess <= 0 {
		return text
	}
	start := cutEnd(text, width-width/3)
	// One more column goes, in case a wide character lies across the cut.
	return start + text[len(head(text, excess+uniseg.StringWidth(start)+1)):]
}

// head returns the whole characters at the start of text that fit width.
func head(text string, width int) string {
	end := 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if width -= characters.Width(); width < 0 {
			break
		}
		_, end = characters.Positions()
	}
	return text[:end]
}
