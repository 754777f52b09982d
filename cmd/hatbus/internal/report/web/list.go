package web

import (
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
)

// List sets entries one under another. It shows the first few, and the reader can open the rest.
// Nothing is left out of the page, so the browser's search finds an entry that is folded, and opens it.
//
// A list can stand alone, or be a cell of a table (see Column.Blocks). A list of no entries shows nothing.
func List(first int, entries ...Words) Block {
	return firstAndRest(first, len(entries), func(from, to int) Block { return render("list", entries[from:to]) })
}

// Several is List for any blocks: it stacks the first few, and the reader can open the rest.
func Several(first int, blocks ...Block) Block {
	return firstAndRest(first, len(blocks), func(from, to int) Block { return Stack(blocks[from:to]...) })
}

// LongTerms is List for terms: it shows the first few, and the reader can open the rest.
func LongTerms(first int, terms ...Term) Block {
	return firstAndRest(first, len(terms), func(from, to int) Block { return Terms(terms[from:to]...) })
}

// Lines is a table as plain text, for rows that are too many for Table. It takes three bytes of markup a row.
// The fields of a row stand at tab stops, so they should be short.
func Lines(heading []string, rows [][]string) Block {
	var text strings.Builder
	for _, row := range rows {
		// HTML lets a paragraph go without its end tag.
		text.WriteString("<p>" + tabbed(row))
	}

	// A heading may be too long for its tab stop, so the headings are named in their order instead.
	columns := Text(Faint, "The columns are "+words.List(heading, "and")+".")
	return Stack(columns, render("lines", trusted(text.String())))
}

func tabbed(row []string) string {
	fields := make([]string, len(row))
	for i, field := range row {
		fields[i] = escaped(field)
	}
	return strings.Join(fields, "\t")
}

// firstAndRest shows the first of some entries, and folds the others. Draw takes a range of them.
func firstAndRest(first, total int, draw func(from, to int) Block) Block {
	if total == 0 {
		return Block{}
	}

	// A single entry takes no more room than the line that would fold it.
	if total <= first+1 {
		return draw(0, total)
	}

	if first == 0 {
		return Folded("Show all "+words.Number(total), draw(0, total))
	}

	rest := Folded("Show the other "+words.Number(total-first), draw(first, total))
	return group("more", draw(0, first), rest)
}
