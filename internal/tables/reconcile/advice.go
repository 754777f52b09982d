package reconcile

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	commaAdvice = `if its comma is a decimal one, give --decimal ","`
	dateAdvice  = "give --date-order dmy or --date-order mdy to read it as a date"
)

// misread explains a cell that its rule cannot read.
func (s *side) misread(c *column, rule *canon.Rule, cause error) error {
	advice := "correct the cell"
	if s.schemas[s.index].Text {
		advice = adviseOn(bytes.TrimSpace(s.cell(c)), *rule, s.options.Null)
	}

	if rule == &s.partitionRule || rule == &s.changedAtRule {
		return fmt.Errorf("%s: column %s: %w: %s", s.table.Place(), delimited.Quote(c.name), cause, advice)
	}
	return fmt.Errorf("%s: column %s: %w, which it must be because of %s: %s; or compare it with %s",
		s.table.Place(), delimited.Quote(c.name), cause, c.typeFrom, advice, c.asTextFlag())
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
