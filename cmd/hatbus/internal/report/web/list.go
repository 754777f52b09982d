package web

import "github.com/hatbus/hatbus/internal/words"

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
	return group("more", []Block{draw(0, first), rest})
}
