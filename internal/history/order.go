package history

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/table"
)

// order is what a date shows about whether its file writes the day or the month first.
type order uint8

const (
	// noOrder is for dates that read one way only and show nothing: 2026-03-04, 4 Mar 2026, 03/03/2026.
	noOrder order = iota
	dayFirst
	monthFirst
	// eitherFirst is for 03/04/2026. Its stamp holds the reading with the day first.
	eitherFirst
)

var orderFlags = map[string]order{"": noOrder, "dmy": dayFirst, "mdy": monthFirst}

// newYearLastStamp reads a date such as 25/03/2026, 03/25/2026 or 03/04/2026.
func newYearLastStamp(first, second, year int, separator byte) (stamp, error) {
	day, month, shown := first, second, eitherFirst
	switch {
	case first == second:
		shown = noOrder
	case first > 12:
		shown = dayFirst
	case second > 12:
		day, month, shown = second, first, monthFirst
	}
	s, err := newStamp(year, month, day)
	s.order, s.dotted = shown, separator == '.'
	return s, err
}

// cell is a place in the file, kept for a message that only a later line can call for. A folder has no lines.
type cell struct {
	line         int
	column, text string
}

func (c cell) String() string { return c.column + " " + table.Quote(c.text) }

func (c cell) withLine() string {
	if c.line == 0 {
		return c.String()
	}
	return fmt.Sprintf("%s on line %d", c, c.line)
}

// orderEvidence works out the one order in which a file writes its dates.
type orderEvidence struct {
	flag order
	// first holds the first cell that showed each order.
	first [eitherFirst + 1]cell
	// undotted is the first cell that needs an order and has no custom to go by.
	undotted cell
}

// note takes a date that has an order. Its error reads on from the quoted cell.
func (e *orderEvidence) note(s stamp, at cell) error {
	if e.first[s.order].text == "" {
		e.first[s.order] = at
	}
	if s.order == eitherFirst {
		if !s.dotted && e.undotted.text == "" {
			e.undotted = at
		}
		return nil
	}
	has, flag, opposite := "day", "dmy", monthFirst
	if s.order == monthFirst {
		has, flag, opposite = "month", "mdy", dayFirst
	}
	if other := e.first[opposite]; other.text != "" {
		return fmt.Errorf("has the %s first, unlike %s: write every date one way, such as 2026-03-01", has, other.withLine())
	}
	if e.flag == opposite {
		return fmt.Errorf("has the %s first, which --date-order denies: give --date-order %s, or correct the date", has, flag)
	}
	return nil
}

// settle reports whether the month comes first, or else a cell that leaves it in doubt. Where
// nothing tells, dates with dots have the day first, as they do wherever they are the custom.
func (e *orderEvidence) settle() (swap bool, doubtful cell) {
	if e.flag == monthFirst || e.first[monthFirst].text != "" {
		return true, cell{}
	}
	if e.flag == dayFirst || e.first[dayFirst].text != "" {
		return false, cell{}
	}
	return false, e.undotted
}
