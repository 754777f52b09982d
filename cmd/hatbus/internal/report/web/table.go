package web

import "html/template"

// Column is a heading with its entries, which are either Cells or Blocks.
type Column struct {
	Heading string
	// Figures are set to the right, and never wrap.
	Figures bool
	// Exact cells keep all their spaces, and wrap instead of being cut. See the function Exact.
	Exact bool
	Cells []Words
	// Blocks takes the place of Cells where a cell is more than words, such as a List.
	Blocks []Block
}

// Table shows all its rows. Its first column names them.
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

// tableCell is what the template needs to know of a cell.
type tableCell struct {
	Class   string
	Content template.HTML
}

func tableOfRows(name string, columns []Column, from, to int) Block {
	var rows [][]tableCell
	for row := from; row < to; row++ {
		cells := make([]tableCell, len(columns))
		for i := range columns {
			cells[i] = columns[i].cell(row)
		}
		rows = append(rows, cells)
	}

	return render("table", fields{"Name": name, "Columns": columns, "Rows": rows})
}

func (c *Column) length() int { return max(len(c.Cells), len(c.Blocks)) }

func (c *Column) cell(row int) tableCell {
	if c.Blocks != nil {
		return tableCell{Class: string(Plain), Content: c.Blocks[row].HTML}
	}

	entry := c.Cells[row]
	switch {
	case c.Exact && entry.Text != "":
		return tableCell{Class: string(entry.Tone), Content: Exact(entry).HTML}
	case c.Figures:
		return tableCell{Class: string(entry.Tone) + " figure", Content: prose(entry.Text)}
	default:
		return tableCell{Class: string(entry.Tone), Content: prose(entry.Text)}
	}
}
