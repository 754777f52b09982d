package delimited

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// Start is what a file's first lines were taken for, and how sure that is. A file may have no header at all, and
// then its first rows would pass for a title and a header.
type Start struct {
	// Title has the lines above the header that hold anything.
	Title []string
	// TitleLikeRows says that one of those lines has the shape of the table's rows.
	TitleLikeRows bool
	// Header is the header's line as it is written.
	Header []string
	// HeaderUnsure says that nothing shows the header to be one: it has no wanted column, nor names above figures.
	HeaderUnsure bool
	// HeaderLikeRow says that an unsure header has a figure in it, and not just a year.
	HeaderLikeRow bool
}

var (
	// figure matches a number, a date or a time.
	figure = regexp.MustCompile(`^\s*[-+]?\.?\d[-+\d.,:/ TZ]*$`)
	year   = regexp.MustCompile(`^\s*(19|20)\d\d\s*$`)
)

// judgeStart takes the text above the header's line, and the text from that line on.
func judgeStart(above, below []byte, found layout) Start {
	rows := firstRows(below, found.separator)
	if len(rows) == 0 {
		return Start{}
	}
	start := Start{Header: rows[0][:min(found.cells, len(rows[0]))]}
	figures := figureColumns(rows[1:], len(start.Header))

	if found.wanted == 0 {
		start.HeaderUnsure = hasFiguresIn(start.Header, figures)
		start.HeaderLikeRow = start.HeaderUnsure && slices.ContainsFunc(start.Header, func(name string) bool {
			return figure.MatchString(name) && !year.MatchString(name)
		})
	}
	if !found.titled {
		return start
	}

	for line := range bytes.Lines(above) {
		if len(bytes.Trim(line, allSeparators+" \r\n")) > 0 {
			start.Title = append(start.Title, strings.TrimRight(string(line), "\r\n"))
		}
	}
	start.TitleLikeRows = slices.ContainsFunc(firstRows(above, found.separator), func(cells []string) bool {
		return len(cells) == len(start.Header) && slices.ContainsFunc(cells, figure.MatchString) &&
			hasFiguresIn(cells, figures)
	})
	return start
}

// hasFiguresIn reports whether a row has a figure in each of some columns.
func hasFiguresIn(cells []string, columns []int) bool {
	for _, column := range columns {
		if !figure.MatchString(cells[column]) {
			return false
		}
	}
	return true
}

func firstRows(text []byte, separator rune) (rows [][]string) {
	reader := lenientReader(text, separator)
	for len(rows) < headRows {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		rows = append(rows, cells)
	}
	return rows
}

// lenientReader splits the start of a file. A title is free text, and need not follow the rules for quotes.
func lenientReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	return reader
}

// figureColumns lists the columns that hold figures, and nothing else but empty cells.
func figureColumns(rows [][]string, width int) (columns []int) {
	for i := range width {
		holdsFigure := func(cells []string) bool { return i < len(cells) && figure.MatchString(cells[i]) }
		holdsOther := func(cells []string) bool { return i < len(cells) && cells[i] != "" && !holdsFigure(cells) }
		if slices.ContainsFunc(rows, holdsFigure) && !slices.ContainsFunc(rows, holdsOther) {
			columns = append(columns, i)
		}
	}
	return columns
}
