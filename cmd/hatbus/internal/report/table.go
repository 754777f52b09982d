// Package report holds what all the ways of showing a result share: its verdicts and its tables.
package report

// Tone is how a piece of text should strike the reader. The text must say the same without it.
type Tone int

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

// Column is a heading with its entries. Figures are set to the right.
type Column struct {
	Heading string
	Figures bool
	Cells   []Cell
}

// ColumnOf makes a column with one entry for each item.
func ColumnOf[T any](heading string, figures bool, items []T, entry func(T) Cell) Column {
	c := Column{heading, figures, make([]Cell, len(items))}
	for i, item := range items {
		c.Cells[i] = entry(item)
	}
	return c
}
