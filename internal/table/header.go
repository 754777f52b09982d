package table

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/suggest"
)

// The header is looked for in the first headSize bytes and headRows rows that hold anything.
const (
	headSize = 1 << 20
	headRows = 100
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
}

// beats prefers the row with the most wanted columns, so that a title which
// mentions one of them is not taken for the header.
func (l layout) beats(other layout) bool {
	switch {
	case l.wanted != other.wanted:
		return l.wanted > other.wanted
	case l.line != other.line:
		return l.line < other.line
	}
	return l.cells > other.cells
}

// findLayout looks for the header in the start of a file. Where no row has a
// wanted column, the header is the first row that holds anything.
func findLayout(head []byte, columns []string) layout {
	separators, skipped := allSeparators, 0
	if declared := separatorLine.FindSubmatch(head); declared != nil {
		separators, skipped, head = string(declared[1]), 1, head[len(declared[0]):]
	}
	// If no row holds anything, the header is past the last line.
	best := layout{separator: ',', line: bytes.Count(head, []byte("\n")) + 2}
	for _, separator := range separators {
		if guess := bestRow(head, separator, columns); guess.line > 0 && guess.beats(best) {
			best = guess
		}
	}
	best.line += skipped
	return best
}

func bestRow(head []byte, separator rune, columns []string) layout {
	rows := csv.NewReader(bytes.NewReader(head))
	// A title is free text, and need not follow the rules for quotes.
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = separator, -1, true
	var best layout
	for seen := 0; seen < headRows; {
		cells, err := rows.Read()
		if err != nil {
			break
		}
		// Under the wrong separator, an empty row such as ;;; is one cell.
		if strings.TrimSpace(strings.Trim(strings.Join(cells, ""), allSeparators+` "`)) == "" {
			continue
		}
		seen++
		guess := layout{separator: separator, cells: len(cells), wanted: countWanted(cells, columns)}
		guess.line, _ = rows.FieldPos(0)
		if best.line == 0 || guess.wanted > best.wanted {
			best = guess
		}
		if best.wanted == len(columns) {
			break
		}
	}
	return best
}

func countWanted(cells, columns []string) (count int) {
	for i, cell := range cells {
		cells[i] = fold(cell)
	}
	for _, column := range columns {
		if slices.Contains(cells, fold(column)) {
			count++
		}
	}
	return count
}

// fold makes "Arrived At", "arrivedAt" and "ARRIVED_AT" one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-\"\ufeff", r) {
			return -1
		}
		return r
	}, suggest.Fold(name))
}

func isEmpty(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
