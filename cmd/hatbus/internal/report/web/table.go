package web

import (
	"html/template"
	"math"
	"strings"
)

// Column is a heading with its entries, which are either Cells or Blocks.
type Column struct {
	Heading string
	// Figures are set to the right.
	Figures bool
	// Exact cells keep all their spaces, and wrap instead of being cut. See the function Exact.
	Exact bool
	Cells []Words
	// Blocks takes the place of Cells where a cell is more than words, such as a List.
	Blocks []Block
}

// Table shows all its rows. Its first column names them. Where its columns do not fit side by side, as on a phone,
// each row becomes a block in which every value stands under its heading, so that nothing is out of sight.
func Table(name string, columns ...Column) Block {
	return tableOfRows(name, columns, 0, columns[0].length())
}

// LongTable shows its first rows, and the reader can open the rest.
// Nothing is left out of the page, so the browser's search finds a row that is folded, and opens it.
// A table of no rows shows nothing.
func LongTable(name string, first int, columns ...Column) Block {
	draw := func(from, to int) Block { return tableOfRows(name, columns, from, to) }
	return firstAndRest(first, columns[0].length(), draw)
}

// The widths are in pixels, and follow the style sheet.
const (
	// A cell is kept on one line up to shortWidth. A longer one wraps, and needs wrappedWidth.
	shortWidth   = 190
	wrappedWidth = 120
	cellPadding  = 16
	// The sheet has a class needs-N for each multiple of widthStep up to widestStep, which is wider than any page.
	widthStep  = 80
	widestStep = 1040
	// textScale is the size of a table's text over that of a chart's, which Width measures, with room for bold letters.
	textScale = 1.15
)

// tableCell is what the template needs to know of a cell.
type tableCell struct {
	Heading string
	Class   string
	Content template.HTML
}

func tableOfRows(name string, columns []Column, from, to int) Block {
	rows := make([][]tableCell, to-from)
	var width float64
	for i := range columns {
		columnWidth, short := columns[i].measure(from, to)
		width += columnWidth + cellPadding

		for row := from; row < to; row++ {
			rows[row-from] = append(rows[row-from], columns[i].cell(row, short))
		}
	}

	needs := min(int(math.Ceil(width/widthStep))*widthStep, widestStep)
	return render("table", fields{"Name": name, "Columns": columns, "Rows": rows, "Needs": needs})
}

func (c *Column) length() int { return max(len(c.Cells), len(c.Blocks)) }

// measure returns the width that some rows of the column need, and whether they are short enough never to wrap.
func (c *Column) measure(from, to int) (width float64, short bool) {
	if c.Blocks == nil {
		for _, entry := range c.Cells[from:to] {
			width = max(width, textScale*Width(entry.Text))
		}
	}

	short = c.Blocks == nil && width <= shortWidth
	if !short {
		width = wrappedWidth
	}

	// A heading wraps between its words.
	for word := range strings.FieldsSeq(c.Heading) {
		width = max(width, Width(word))
	}
	return width, short
}

func (c *Column) cell(row int, short bool) tableCell {
	if c.Blocks != nil {
		return tableCell{Heading: c.Heading, Class: "long", Content: c.Blocks[row].HTML}
	}

	entry := c.Cells[row]
	cell := tableCell{Heading: c.Heading, Class: string(entry.Tone), Content: prose(entry.Text)}
	if c.Exact && entry.Text != "" {
		cell.Content = Exact(entry).HTML
	}
	if c.Figures {
		cell.Class += " figure"
	}
	if !short {
		cell.Class += " long"
	}
	return cell
}
