package main

// This file reads one entry of --fail-on, such as missing or late>1%.

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/sink"
)

// bound is the limit of one count.
type bound struct {
	// name is the count's exact name.
	name string
	// limit is kept as a fraction, so that 7 of 100 is not above 7%. text is how it was written, or empty for a bare
	// name.
	limit *big.Rat
	text  string
	// orEqual is set if the limit itself fails too.
	orEqual bool
	// whole is what the limit is a percentage of, or nil if it is a plain number.
	whole *whole
}

// whole is what some counts are a part of.
type whole struct {
	parts []string
	// one and many name it, after a number.
	one  string
	many string
	of   func(*sink.Counts) int64
}

var wholes = []whole{
	{
		parts: []string{"late", "missing", "stale"},
		one:   "period with data",
		many:  "periods with data",
		of:    func(c *sink.Counts) int64 { return c.Tally.Periods - c.Tally.Absent },
	},
	{
		parts: []string{"absent", "duplicate", "unfinished", "outdated"},
		one:   "period",
		many:  "periods",
		of:    func(c *sink.Counts) int64 { return c.Tally.Periods },
	},
	{
		parts: []string{"empty", "partial", "redundant"},
		one:   "run",
		many:  "runs",
		of:    func(c *sink.Counts) int64 { return c.Tally.Runs },
	},
	{
		parts: []string{"rows.missing", "rows.wrong"},
		one:   "row of the source",
		many:  "rows of the source",
		of:    sourceRows,
	},
}

func sourceRows(c *sink.Counts) int64 {
	if c.Rows == nil {
		return 0
	}
	return int64(c.Rows.Target - c.Rows.Extra + c.Rows.Missing)
}

// boundForm matches what follows a count's name.
var boundForm = regexp.MustCompile(`^(>=?)\s*(\d+(?:\.\d+)?|\.\d+)\s*(%?)$`)

func parseBound(typed string) (bound, error) {
	typed = strings.TrimSpace(typed)
	nameEnd := strings.IndexAny(typed, "<>=!≥≤")
	if nameEnd < 0 {
		nameEnd = len(typed)
	}

	name, err := countName(strings.TrimSpace(typed[:nameEnd]))
	if err != nil {
		return bound{}, err
	}

	b := bound{name: name, limit: new(big.Rat)}
	if nameEnd == len(typed) {
		return b, nil
	}
	if err := b.setLimit(typed[nameEnd:]); err != nil {
		return bound{}, fmt.Errorf("%.60q %w", typed, err)
	}
	return b, nil
}

// countName returns the exact name of the count that the user means.
func countName(typed string) (string, error) {
	name := fold.Case(typed)
	if name == "wrong" || name == "extra" {
		name = "rows." + name
	}

	known := countNames()
	if !slices.Contains(known, name) {
		return "", fmt.Errorf("there is no count %.60q: %s", typed, suggest.Hint(typed, known))
	}
	return name, nil
}

// setLimit returns an error that reads on from the entry as it was typed.
func (b *bound) setLimit(text string) error {
	match := boundForm.FindStringSubmatch(text)
	if match == nil {
		return errors.New(
			"is no bound: give > or >= and then a number or a percentage, as in 'runs>400' or 'late>0.5%'",
		)
	}

	sign := match[1]
	number := match[2]
	percent := match[3]
	b.limit.SetString(number)
	b.text = number + percent
	b.orEqual = sign == ">="

	if b.orEqual && b.limit.Sign() == 0 {
		return errors.New("would always fail: use > in place of >=")
	}
	if percent == "" {
		return nil
	}

	index := slices.IndexFunc(wholes, func(w whole) bool { return slices.Contains(w.parts, b.name) })
	if index < 0 {
		return fmt.Errorf("has a percentage, but %s is no part of a whole: leave out the %%", b.name)
	}
	b.whole = &wholes[index]

	if !b.isPassedBy(big.NewRat(100, 1)) {
		return errors.New("could never fail: give a percentage below 100")
	}
	return nil
}

// isPassedBy takes a count or, if the bound has a whole, a percentage.
func (b *bound) isPassedBy(figure *big.Rat) bool {
	order := figure.Cmp(b.limit)
	return order > 0 || b.orEqual && order == 0
}

// inWords follows a figure that has passed the bound.
func (b *bound) inWords() string {
	if b.orEqual {
		return "which is at least " + b.text
	}
	return "which is above " + b.text
}
