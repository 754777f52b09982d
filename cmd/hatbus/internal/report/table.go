package report

import "github.com/hatbus/hatbus/internal/text/words"

// Tone is how a piece of text should strike the reader. The text must say the same without it.
type Tone int

// The values of Tone.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Wary
	Bad
)

// Cell is one entry of a table.
type Cell struct {
	Text string
	Tone Tone
}

// Cell returns a cell of this tone.
func (t Tone) Cell(text string) Cell {
	return Cell{Text: text, Tone: t}
}

// NumberCell returns a plain cell with a number whose thousands are set apart.
func NumberCell[N int | int32 | int64](number N) Cell {
	return Plain.Cell(words.Number(number))
}

// FootnoteMark ends a cell that a note under the table explains.
const FootnoteMark = "*"

// Column is a heading with its cells.
type Column struct {
	Heading string
	// Figures is set if the cells are aligned to the right.
	Figures bool
	// Footnoted is set if a cell may end with FootnoteMark. A terminal keeps room for it, so that the figures line up.
	Footnoted bool
	Cells     []Cell
}

// TextColumn returns an empty column that is aligned to the left.
func TextColumn(heading string) Column {
	return Column{Heading: heading}
}

// FigureColumn returns an empty column that is aligned to the right.
func FigureColumn(heading string) Column {
	return Column{Heading: heading, Figures: true}
}

// DelayColumn returns an empty column for delays, which are marked if they leave out missing periods.
func DelayColumn(heading string) Column {
	return Column{Heading: heading, Figures: true, Footnoted: true}
}

// Add appends a cell.
func (c *Column) Add(cell Cell) {
	c.Cells = append(c.Cells, cell)
}

// Table is columns of equal length. The first names the rows.
type Table []Column

// NewTable returns a table of these columns.
func NewTable(columns ...Column) Table {
	return columns
}

// AddRow appends one cell to each column.
func (t Table) AddRow(cells ...Cell) {
	for i := range t {
		t[i].Add(cells[i])
	}
}

// Without returns the table without the column of that heading.
func (t Table) Without(heading string) Table {
	return Filter(t, func(column Column) bool { return column.Heading != heading })
}
