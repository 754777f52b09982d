package history

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

var (
	errNotCount = errors.New("is not a whole number of zero or more: write digits with no unit, such as 1048576, or leave the cell empty")
	errTooLarge = errors.New("is too large: correct it, or leave the cell empty")

	// nulls are how databases and data frames export a cell with nothing in it.
	nulls = []string{"", "null", `\n`, "na", "n/a", "#n/a", "nan", "none", "<na>"}

	// The groups of both are the whole part and the decimal mark. Groups of two are Indian: 10,48,576.
	pointCount = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(?:[,'’\pZ]\d{2,3})*[,'’\pZ]\d{3})(?:(\.)0*)?$`)
	commaCount = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(?:[.'’\pZ]\d{3})+)(?:(,)0+)?$`)
	scientific = regexp.MustCompile(`^\d(?:[.,]\d+)?[eE]\+?\d\d?$`)
)

func isNull(text string) bool {
	return slices.ContainsFunc(nulls, func(null string) bool { return len(null) == len(text) && strings.EqualFold(null, text) })
}

// count is a whole number, with what its spelling shows.
type count struct {
	value int64
	// decimalMark is the . of 200.0; doubtfulMark is that of 200.000, whose value is taken as 200000.
	decimalMark, doubtfulMark string
}

func parseCount(text string) (count, error) {
	if onlyDigits(text) {
		return countOf(text, "")
	}
	point, comma := pointCount.FindStringSubmatch(text), commaCount.FindStringSubmatch(text)
	switch {
	case point != nil && comma != nil && point[2] != comma[2]:
		c, err := countOf(text, "")
		c.doubtfulMark = point[2] + comma[2]
		return c, err
	case point != nil:
		return countOf(point[1], point[2])
	case comma != nil:
		return countOf(comma[1], comma[2])
	case scientific.MatchString(text):
		value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err == nil && value == math.Trunc(value) {
			return countOf(strconv.FormatFloat(value, 'f', 0, 64), "")
		}
	}
	return count{}, errNotCount
}

func countOf(whole, decimalMark string) (count, error) {
	value, err := strconv.ParseInt(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, whole), 10, 64)
	if err != nil {
		return count{}, errTooLarge
	}
	return count{value: value, decimalMark: decimalMark}, nil
}

// countColumn reads a column of whole numbers, and watches for what the column
// shows about a cell such as 200.000, which is 200 or 200000.
type countColumn struct {
	name  string
	index int
	limit int64
	// doubtful holds the first such cell for each mark; decimal, the marks that other cells have before decimals.
	doubtful map[string]cell
	decimal  map[string]bool
	// bare is set once a cell has shown that the column has no fixed number of decimals.
	bare bool
}

func newCountColumn(name string, index int, limit int64) *countColumn {
	return &countColumn{name: name, index: index, limit: limit, doubtful: map[string]cell{}, decimal: map[string]bool{}}
}

// read returns -1 if the row gives no number.
func (c *countColumn) read(rows *delimited.Reader, cells []string) (int64, error) {
	at := cell{rows.Line(), c.name, cellAt(cells, c.index)}
	if isNull(at.text) {
		return -1, nil
	}
	n, err := parseCount(at.text)
	if err == nil && n.value > c.limit {
		err = errTooLarge
	}
	switch {
	case err != nil:
		return 0, rows.Errorf(at.line, "%s %w", at, err)
	case n.decimalMark != "":
		c.decimal[n.decimalMark] = true
	case n.doubtfulMark == "":
		c.bare = true
	case c.doubtful[n.doubtfulMark].line == 0:
		c.doubtful[n.doubtfulMark] = at
	}
	return n.value, nil
}

// settle fails unless it was safe to read the doubtful cells as thousands.
func (c *countColumn) settle(rows *delimited.Reader) error {
	// Spreadsheets separate cells with ; where the comma is the decimal mark.
	customary := ","
	if rows.Separator() == ';' {
		customary = "."
	}
	for _, mark := range []string{".", ","} {
		if at, ok := c.doubtful[mark]; ok && (c.decimal[mark] || !c.bare && mark != customary) {
			return rows.Errorf(at.line, "%s is ambiguous: %q could mark thousands or decimals: save the column as plain digits, with neither", at, mark)
		}
	}
	return nil
}
