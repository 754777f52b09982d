package reconcile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/hatbus/hatbus/internal/canon"
	"github.com/hatbus/hatbus/internal/table"
)

// In a comparison a guess could hide a difference. So a decimal comma or a date
// in another layout is never guessed: it gets a message that names the flag.

const (
	commaAdvice = `if its comma is a decimal one, give --decimal ","`
	dateAdvice  = "give --date-order dmy or --date-order mdy to read it as a date"
)

// refuseTitles stops where the titles of two files may as well be rows of one column, and differ.
func (l *layout) refuseTitles() error {
	a, b := l.schemas[left], l.schemas[right]
	if min(len(a.Title), len(b.Title)) > 0 && max(len(a.Title), len(b.Title)) > 1 && !slices.Equal(a.Title, b.Title) {
		return fmt.Errorf("%s and %s differ in their first lines, which may be titles or rows of one column: say where the header is, with --skip-lines or --key", a.Name, b.Name)
	}
	return nil
}

// misread explains a cell that is not of its column's type.
func (s *side) misread(c *column, cause error) error {
	advice := "correct the cell"
	switch cell := bytes.TrimSpace(s.cell(c)); {
	case !s.schemas[s.index].Text:
	case canon.HasDecimalComma(cell):
		advice = commaAdvice
	case canon.HasOtherDate(cell):
		advice = dateAdvice
	case len(cell) <= len("#N/A!"):
		advice = fmt.Sprintf("if that is how the file spells NULL, give --null %q", cell)
	}
	if c == s.changedAt || c == s.partition && s.By != "" {
		return fmt.Errorf("%s: column %s: %w: %s", s.place(), table.Quote(c.name), cause, advice)
	}
	return fmt.Errorf("%s: column %s: %w, which it must be because of %s: %s; or compare it with --type %s=text", s.place(), table.Quote(c.name), cause, c.from, advice, c.name)
}

// shapes is the ways in which one side writes a column.
type shapes struct {
	number, point, isoDate bool
	// fraction is set by a point that cannot be one between thousands.
	fraction bool
	// comma, thousands and otherDate describe the first cell of that shape.
	comma, thousands, otherDate string
}

var maybeThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)

func (s *side) hasComma() bool {
	return slices.ContainsFunc(s.shapes, func(h shapes) bool { return h.comma != "" })
}

// mayLearn spares most cells a closer look.
func (h *shapes) mayLearn(cell []byte, kind canon.Kind) bool {
	return len(cell) > 0 && cell[0] <= '9' && kind != canon.IsNull && (kind != canon.IsInstant || !h.isoDate)
}

func (h *shapes) note(s *side, cell []byte, kind canon.Kind) {
	example := func() string { return fmt.Sprintf("%s: %s", s.place(), table.Quote(string(cell))) }
	switch {
	case kind == canon.IsInstant:
		h.isoDate = true
	case kind == canon.IsNumber && s.Comma && bytes.IndexByte(cell, ',') >= 0:
		if h.number = true; h.comma == "" {
			h.comma = example()
		}
	case kind == canon.IsNumber:
		point := slices.Contains(cell, '.')
		h.number, h.point = true, h.point || point
		if s.Comma && point && !h.fraction {
			if h.fraction = !maybeThousands.Match(cell); h.thousands == "" {
				h.thousands = example()
			}
		}
	case h.comma == "" && canon.HasDecimalComma(cell):
		h.comma = example()
	case h.otherDate == "" && s.DateOrder == "" && canon.HasOtherDate(cell):
		h.otherDate = example()
	default:
		h.isoDate = h.isoDate || canon.HasISODate(cell)
	}
}

// refuseGuesses finds a column that the two sides write in different ways, where no type has said how to read it.
func refuseGuesses(sides [2]*side) error {
	for index, s := range sides {
		for i, c := range s.compared {
			own, other, advice := &s.shapes[i], &sides[1-index].shapes[i], ""
			switch {
			case !s.schemas[index].Text:
			case s.Comma && own.comma != "" && own.point:
				advice = own.comma + " has a decimal comma, and other cells of its column have a point, which may set thousands apart: write the numbers in one way"
			case own.thousands != "" && !own.fraction && (s.hasComma() || !sides[1-index].hasComma()):
				advice = own.thousands + " has a point, which in a file of decimal commas may set thousands apart: write the numbers without it"
			case !s.Comma && own.comma != "" && !own.point && other.comma == "" && other.number:
				advice = own.comma + " is text, where the other table has numbers: " + commaAdvice
			case own.otherDate != "" && !own.isoDate && other.otherDate == "" && other.isoDate:
				advice = own.otherDate + " is text, where the other table has dates: " + dateAdvice
			}
			if advice != "" {
				return fmt.Errorf("%s; or compare it as it is with --type %s=text", advice, c.name)
			}
		}
	}
	return nil
}
