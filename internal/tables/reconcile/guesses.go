package reconcile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// In a comparison a guess could hide a difference. So a decimal comma or a date
// in another layout is never guessed: it gets a message that names the flag.

const (
	commaAdvice = `if its comma is a decimal one, give --decimal ","`
	dateAdvice  = "give --date-order dmy or --date-order mdy to read it as a date"
)

// refuseTitles stops where lines that may as well be rows would be left out as a title or a header, and differ.
func (l *layout) refuseTitles() error {
	const remedy = "say how many lines stand above the header with --skip-lines (and --right-skip-lines, " +
		"if the right side has another number) or, if there is no header, add one"
	a, b := l.schemas[left], l.schemas[right]

	if !slices.Equal(a.Start.Title, b.Start.Title) {
		for _, schema := range l.schemas {
			if schema.Start.TitleLikeRows {
				return fmt.Errorf("%s has a line above its header that looks like a row: %s", schema.Name, remedy)
			}
		}
	}
	if !a.Text || !b.Text {
		return nil
	}

	shorter := min(len(a.Start.Title), len(b.Start.Title))
	longer := max(len(a.Start.Title), len(b.Start.Title))
	unsure := a.Start.HeaderUnsure && b.Start.HeaderUnsure || l.Key == nil && shorter > 0 && longer > 1
	if unsure && !slices.Equal(a.Start.Title, b.Start.Title) {
		return fmt.Errorf("%s and %s differ in their first lines, which may be titles or rows: %s", a.Name, b.Name, remedy)
	}
	if l.headersInDoubt() && a.Start.HeaderLikeRow && b.Start.HeaderLikeRow {
		return fmt.Errorf("%s and %s differ in their first lines, which may be headers or rows: %s", a.Name, b.Name, remedy)
	}
	return nil
}

// headersInDoubt reports whether two files' headers are written differently, and nothing shows that they are no rows.
func (l *layout) headersInDoubt() bool {
	a, b := l.schemas[left].Start, l.schemas[right].Start
	named := l.Map != nil || l.Ignore != nil
	return a.HeaderUnsure && b.HeaderUnsure && !named && !slices.Equal(a.Header, b.Header)
}

// misread explains a cell that its rule cannot read.
func (s *side) misread(c *column, rule *canon.Rule, cause error) error {
	advice := "correct the cell"
	if s.schemas[s.index].Text {
		advice = adviseOn(bytes.TrimSpace(s.cell(c)), *rule, s.Null)
	}

	if rule == &s.stamps[0] || rule == &s.stamps[1] {
		return fmt.Errorf("%s: column %s: %w: %s", s.place(), delimited.Quote(c.name), cause, advice)
	}
	return fmt.Errorf("%s: column %s: %w, which it must be because of %s: %s; or compare it with %s",
		s.place(), delimited.Quote(c.name), cause, c.from, advice, c.asText())
}

// nullWord matches what may be a file's way to write NULL, such as NA, \N, (null) or #DIV/0!.
var nullWord = regexp.MustCompile(`^(?:[[:graph:]]{1,5}|[^\d\pC]{1,9}|#DIV/0!|0000-00-00(?: 00:00:00)?)$`)

// adviseOn names a flag only if the cell can be read with it.
func adviseOn(cell []byte, rule canon.Rule, null *string) string {
	readableWith := func(change func(*canon.Rule)) bool {
		changed := rule
		change(&changed)
		_, _, err := changed.Append(nil, cell)
		return err == nil
	}
	withComma := readableWith(func(r *canon.Rule) { r.Comma = true })
	dayFirst := readableWith(func(r *canon.Rule) { r.DateOrder = "dmy" })
	monthFirst := readableWith(func(r *canon.Rule) { r.DateOrder = "mdy" })

	switch {
	case rule.Currency != nil && !withComma && bytes.ContainsAny(cell, "0123456789"):
		return "this is not how the database writes money, so export the column with a cast to numeric"
	case withComma:
		return commaAdvice
	case dayFirst && monthFirst:
		return dateAdvice
	case dayFirst:
		return "give --date-order dmy to read it as a date"
	case monthFirst:
		return "give --date-order mdy to read it as a date"
	case !nullWord.Match(cell):
		return "correct the cell"
	case null != nil:
		return "--null takes one spelling, so if this is NULL too, write it as " + delimited.Quote(*null)
	}

	// Inside double quotes, a shell gives these characters a meaning.
	quoted := `"` + string(cell) + `"`
	if bytes.ContainsAny(cell, "\"$`\\!") {
		quoted = words.Shell(string(cell))
	}
	return "if that is how the file spells NULL, give --null " + quoted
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

// mayLearn spares most cells a closer look. Comma says that decimal commas are allowed.
func (h *shapes) mayLearn(cell []byte, kind canon.Kind, comma bool) bool {
	switch kind {
	case canon.IsNumber:
		// Without decimal commas, numbers matter only in that there are some, and that some have a point.
		return comma || !h.number || !h.point && slices.Contains(cell, '.')
	case canon.IsInstant:
		return !h.isoDate
	}
	return kind != canon.IsNull && len(cell) > 0 && cell[0] <= '9'
}

func (h *shapes) note(s *side, cell []byte, kind canon.Kind) {
	example := func() string { return fmt.Sprintf("%s: %s", s.place(), delimited.Quote(string(cell))) }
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
				return fmt.Errorf("%s; or compare it as it is with %s", advice, c.asText())
			}
		}
	}
	return nil
}
