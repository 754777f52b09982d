package history

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

var orderFlags = map[string]dates.Order{"": dates.NoOrder, "dmy": dates.DayFirst, "mdy": dates.MonthFirst}

// cell is a value and its place in the file, kept for a message. Its line is 0 in a folder.
type cell struct {
	line         int
	column, text string
}

func (c cell) String() string { return c.column + " " + delimited.Quote(c.text) }

func (c cell) withLine() string {
	if c.line == 0 {
		return c.String()
	}
	return fmt.Sprintf("%s on line %d", c, c.line)
}

// orderEvidence works out the one order in which a file writes its dates.
type orderEvidence struct {
	flag dates.Order
	// first holds the first cell that showed each order.
	first [dates.EitherFirst + 1]cell
	// undotted is the first cell that needs an order and has no custom to go by.
	undotted cell
}

// note records a date that has an order. Its error is to follow the quoted cell in a message.
func (e *orderEvidence) note(stamp dates.Stamp, at cell) error {
	if e.first[stamp.Order].text == "" {
		e.first[stamp.Order] = at
	}

	switch stamp.Order {
	case dates.DayFirst:
		return e.checkAgainst(dates.MonthFirst, "day", "dmy")
	case dates.MonthFirst:
		return e.checkAgainst(dates.DayFirst, "month", "mdy")
	}
	if !stamp.Dotted && e.undotted.text == "" {
		e.undotted = at
	}
	return nil
}

// checkAgainst refuses a date that has its day or its month first, if the file or the flag has shown the opposite.
func (e *orderEvidence) checkAgainst(opposite dates.Order, first, flag string) error {
	if other := e.first[opposite]; other.text != "" {
		return fmt.Errorf("has the %s first, unlike %s: write every date one way, such as 2026-03-01",
			first, other.withLine())
	}
	if e.flag == opposite {
		return fmt.Errorf("has the %s first, which --date-order denies: give --date-order %s, or correct the date",
			first, flag)
	}
	return nil
}

// settle reports whether the month comes first, or else a cell that leaves it in doubt. Where
// nothing tells, dates with dots have the day first, as they do wherever they are the custom.
func (e *orderEvidence) settle() (monthFirst bool, doubtful cell) {
	if e.flag == dates.MonthFirst || e.first[dates.MonthFirst].text != "" {
		return true, cell{}
	}
	if e.flag == dates.DayFirst || e.first[dates.DayFirst].text != "" {
		return false, cell{}
	}
	return false, e.undotted
}
