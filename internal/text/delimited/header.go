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
	line          int
	wanted, cells int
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

// findLayout looks for the header in the start of a file. Where no row has a
// wanted column, the header is the first row that holds anything and is no title.
func findLayout(head []byte, opts Options) layout {
	separators, skipped := allSeparators, 0
	declared := separatorLine.FindSubmatch(head)
	switch {
	case opts.SkipLines != nil:
		for ; skipped < *opts.SkipLines && len(head) > 0; skipped++ {
			_, head, _ = bytes.Cut(head, []byte("\n"))
		}
	case declared != nil:
		separators, skipped, head = string(declared[1]), 1, head[len(declared[0]):]
	}
	// If no row holds anything, the header is past the last line.
	best := layout{separator: ',', line: bytes.Count(head, []byte("\n")) + 2}
	for _, separator := range separators {
		if guess := bestRow(head, separator, opts); guess.line > 0 && (best.cells == 0 || guess.beats(best)) {
			best = guess
		}
	}
	best.line += skipped
	return best
}

func bestRow(head []byte, separator rune, opts Options) layout {
	rows := lenientReader(head, separator)
	var (
		guesses []layout
		// widths counts each row's cells, and a guess those up to the last that holds anything.
		widths []int
	)
	for len(guesses) < headRows {
		cells, err := rows.Read()
		if err != nil {
			break
		}
		// Under the wrong separator, an empty row such as ;;; is one cell.
		if strings.TrimSpace(strings.Trim(strings.Join(cells, ""), allSeparators+` "`)) == "" {
			continue
		}
		guess := layout{separator: separator, cells: len(cells), titled: len(guesses) > 0}
		for strings.TrimSpace(cells[guess.cells-1]) == "" {
			guess.cells--
		}
		guess.line, _ = rows.FieldPos(0)
		guess.wanted = countWanted(cells, opts.Columns)
		guesses, widths = append(guesses, guess), append(widths, len(cells))
	}
	if len(guesses) == 0 {
		return layout{}
	}
	if opts.SkipLines != nil {
		return guesses[0]
	}
	if best := slices.MaxFunc(guesses, func(a, b layout) int { return a.wanted - b.wanted }); best.wanted > 0 {
		return best
	}
	// Rows of one cell are a title only if a table of one width follows them. The last row may be cut off by the head's end.
	if at := slices.IndexFunc(guesses, func(l layout) bool { return l.cells > 1 }); at > 0 && at <= titleRows && at+1 < len(guesses) &&
		len(slices.Compact(widths[at:max(len(widths)-1, at+2)])) == 1 {
		return guesses[at]
	}
	return guesses[0]
}

func countWanted(cells, columns []string) (count int) {
	for i, cell := range cells {
		cells[i] = fold.Name(cell)
	}
	for _, column := range columns {
		if slices.Contains(cells, fold.Name(column)) {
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
