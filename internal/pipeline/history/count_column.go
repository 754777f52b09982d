package history

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

var (
	errNotCount = errors.New("is not a whole number of zero or more: " +
		"write digits with no unit, such as 1048576, or leave the cell empty")
	errTooLarge = errors.New("is too large: correct it, or leave the cell empty")

	// nulls are how databases and data frames export a cell with nothing in it.
	nulls = []string{"", "null", `\n`, "na", "n/a", "#n/a", "nan", "none", "<na>"}

	// These match a count whose decimal mark would be a point, and a comma. Both capture the whole part and the mark.
	// Digits in groups of two are Indian: 10,48,576.
	pointCount = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(?:[,'’\pZ]\d{2,3})*[,'’\pZ]\d{3})(?:(\.)0*)?$`)
	commaCount = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(?:[.'’\pZ]\d{3})+)(?:(,)0+)?$`)
	scientific = regexp.MustCompile(`^\d(?:[.,]\d+)?[eE]\+?\d\d?$`)
)

func isNull(text string) bool {
	for _, null := range nulls {
		if len(null) == len(text) && strings.EqualFold(null, text) {
			return true
		}
	}
	return false
}

// count is a whole number, with what its spelling shows.
type count struct {
	value int64
	// decimalMark is the . of 200.0.
	decimalMark string
	// doubtfulMark is the . of 200.000, whose value is taken as 200000.
	doubtfulMark string
}

func parseCount(text string) (count, error) {
	if onlyDigits(text) {
		return plainCount(text)
	}

	point := pointCount.FindStringSubmatch(text)
	comma := commaCount.FindStringSubmatch(text)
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
			return plainCount(strconv.FormatFloat(value, 'f', 0, 64))
		}
	}
	return count{}, errNotCount
}

// countOf reads the digits of a number's whole part, and passes over the marks between them.
func countOf(whole, decimalMark string) (count, error) {
	c, err := plainCount(strings.Map(keepDigit, whole))
	c.decimalMark = decimalMark
	return c, err
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func plainCount(digits string) (count, error) {
	value, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return count{}, errTooLarge
	}
	return count{value: value}, nil
}

// countColumn reads a column of whole numbers, and watches for what the column
// shows about a cell such as 200.000, which is 200 or 200000.
type countColumn struct {
	name  string
	index int
	limit int64
	// doubtful holds the first such cell for each mark.
	doubtful map[string]cell
	// decimal holds the marks that other cells have before decimals.
	decimal map[string]bool
	// bare is set once a cell has shown that the column has no fixed number of decimals.
	bare bool
}

func newCountColumn(name string, index int, limit int64) *countColumn {
	return &countColumn{
		name:     name,
		index:    index,
		limit:    limit,
		doubtful: map[string]cell{},
		decimal:  map[string]bool{},
	}
}

// read returns -1 if the row gives no number.
func (c *countColumn) read(rows *delimited.Reader, cells []string) (int64, error) {
	at := cell{line: rows.Line(), column: c.name, text: cellAt(cells, c.index)}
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
		at, isDoubtful := c.doubtful[mark]
		mayBeDecimal := c.decimal[mark] || !c.bare && mark != customary
		if isDoubtful && mayBeDecimal {
			return rows.Errorf(at.line, "%s is ambiguous: %q could mark thousands or decimals: "+
				"save the column as plain digits, with neither", at, mark)
		}
	}
	return nil
}
