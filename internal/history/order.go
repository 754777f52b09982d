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

// cell is a place in the file, kept for a message that only a later line can call for.
type cell struct {
	line         int
	column, text string
}

func (c cell) String() string { return c.column + " " + table.Quote(c.text) }

// orderEvidence works out the one order in which a file writes its dates.
type orderEvidence struct {
	flag order
	// first holds the first cell that showed each order.
	first [eitherFirst + 1]cell
	// undotted is the first cell that needs an order and has no custom to go by.
	undotted cell
}

// note's error reads on from the quoted cell.
func (e *orderEvidence) note(s stamp, at cell) error {
	if s.order == noOrder {
		return nil
	}
	if e.first[s.order].line == 0 {
		e.first[s.order] = at
	}
	if s.order == eitherFirst {
		if !s.dotted && e.undotted.line == 0 {
			e.undotted = at
		}
		return nil
	}
	has, flag, opposite := "day", "dmy", monthFirst
	if s.order == monthFirst {
		has, flag, opposite = "month", "mdy", dayFirst
	}
	if other := e.first[opposite]; other.line > 0 {
		return fmt.Errorf("has the %s first, unlike %s on line %d: write every date one way, such as 2026-03-01", has, other, other.line)
	}
	if e.flag == opposite {
		return fmt.Errorf("has the %s first, which --date-order denies: give --date-order %s, or correct the date", has, flag)
	}
	return nil
}

// settle reports whether the month comes first. Where nothing tells, dates
// with dots have the day first, as they do wherever they are the custom.
func (e *orderEvidence) settle(rows *table.Reader) (bool, error) {
	if e.flag == monthFirst || e.first[monthFirst].line > 0 {
		return true, nil
	}
	if e.flag == dayFirst || e.first[dayFirst].line > 0 || e.undotted.line == 0 {
		return false, nil
	}
	return false, rows.Errorf(e.undotted.line,
		"%s is ambiguous: the day or the month could be first, and no other line settles it: give --date-order dmy or --date-order mdy", e.undotted)
}
