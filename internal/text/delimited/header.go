package delimited

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/fold"
)

// The header is looked for in the first headSize bytes and headRows rows that hold anything.
const (
	headSize = 1 << 20
	headRows = 100
	// titleRows is the most that a title may have when the header is known by its shape alone.
	titleRows = 5
)

// allSeparators is in order of preference.
const allSeparators = ",;\t|"

// Excel reads such a first line as the separator, and pads it when it saves the file again.
var separatorLine = regexp.MustCompile(`^(?i)"?sep=([,;\t|])"?[,;\t| ]*\r?\n`)

// layout is one guess at where the header is and what separates its cells.
type layout struct {
	separator rune
	// line counts from 1.
	line int
	// cells counts the row's cells up to the last that holds anything, and width counts all of them.
	cells, width int
	// wanted counts the caller's columns that the row names.
	wanted int
	// titled says that there is text above the line.
	titled bool
}

// beats prefers the row with the most wanted columns, so that a title which
// mentions one of them is not taken for the header.
func (l layout) beats(other layout) bool {
	switch {
	case l.wanted != other.wanted:
		return l.wanted > other.wanted
	case (l.cells > 1) != (other.cells > 1):
		return l.cells > 1
	case l.line != other.line:
		return l.line < other.line
	}
	return l.cells > other.cells
}

// findLayout looks for the header in the start of a file. Where no row has a wanted column, the header is the first
// row that holds anything and is no title.
func findLayout(head []byte, opts Options) layout {
	separators := allSeparators
	skipped := 0
	declared := separatorLine.FindSubmatch(head)
	switch {
	case opts.SkipLines != nil:
		for skipped < *opts.SkipLines && len(head) > 0 {
			_, head, _ = bytes.Cut(head, []byte("\n"))
			skipped++
		}
	case declared != nil:
		separators = string(declared[1])
		head = head[len(declared[0]):]
		skipped = 1
	}

	// If no row holds anything, the header is past the last line.
	best := layout{separator: ',', line: bytes.Count(head, []byte("\n")) + 2}
	for _, separator := range separators {
		rows := filledRows(head, separator, opts.Columns)
		if len(rows) == 0 {
			continue
		}

		guess := rows[0]
		if opts.SkipLines == nil {
			guess = likeliestHeader(rows)
		}
		if best.cells == 0 || guess.beats(best) {
			best = guess
		}
	}

	best.line += skipped
	return best
}

// filledRows returns a layout for each of the first rows that hold anything.
func filledRows(head []byte, separator rune, columns []string) []layout {
	reader := lenientReader(head, separator)

	var rows []layout
	for len(rows) < headRows {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		// Under the wrong separator, an empty row such as ;;; is one cell.
		if strings.TrimSpace(strings.Trim(strings.Join(cells, ""), allSeparators+` "`)) == "" {
			continue
		}

		filled := len(cells)
		for strings.TrimSpace(cells[filled-1]) == "" {
			filled--
		}
		line, _ := reader.FieldPos(0)
		rows = append(rows, layout{
			separator: separator,
			line:      line,
			cells:     filled,
			width:     len(cells),
			wanted:    countWanted(cells, columns),
			titled:    len(rows) > 0,
		})
	}
	return rows
}

// likeliestHeader returns the row with the most wanted columns, or else the first below any title.
func likeliestHeader(rows []layout) layout {
	best := slices.MaxFunc(rows, func(a, b layout) int { return a.wanted - b.wanted })
	if best.wanted > 0 {
		return best
	}

	// Rows of one cell are a title only if a table of one width follows them.
	firstWide := slices.IndexFunc(rows, func(row layout) bool { return row.cells > 1 })
	if firstWide > 0 && firstWide <= titleRows && isTable(rows[firstWide:]) {
		return rows[firstWide]
	}
	return rows[0]
}

// isTable reports whether there are two rows or more, all of one width.
func isTable(rows []layout) bool {
	if len(rows) < 2 {
		return false
	}
	if len(rows) > 2 {
		// The end of the head may have cut off the last row.
		rows = rows[:len(rows)-1]
	}
	return !slices.ContainsFunc(rows, func(row layout) bool { return row.width != rows[0].width })
}

// countWanted counts the columns that some cell names.
func countWanted(cells, columns []string) int {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = fold.Name(cell)
	}

	count := 0
	for _, column := range columns {
		if slices.Contains(names, fold.Name(column)) {
			count++
		}
	}
	return count
}

func isEmpty(cells [][]byte) bool {
	for _, cell := range cells {
		if len(bytes.TrimSpace(cell)) > 0 {
			return false
		}
	}
	return true
}
