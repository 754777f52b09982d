package reconcile

import (
	"cmp"
	"fmt"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

const byFlag = "--type"

func (l *layout) resolveTypes() error {
	for _, typing := range l.Types {
		c, err := l.find(byFlag, typing.Column)
		if err != nil {
			return err
		}
		c.typ, c.from = typing.Type, byFlag
	}
	for _, c := range l.compared {
		if err := l.resolveType(c); err != nil {
			return err
		}
	}
	return nil
}

// asText returns the flag that has a column read as text, as a shell takes it.
func (c *column) asText() string { return byFlag + " " + words.Shell(c.name+"=text") }

// holders lists, for a type, those that a database uses for it when it has no better.
var holders = map[canon.Type]canon.Type{canon.Instant: canon.Date, canon.Boolean: canon.Number, canon.UUID: canon.Binary}

// says reports whether one type says more of a column than another does, and does not contradict it.
func says(more, less canon.Type) bool {
	return more == less || less == canon.Auto || less == canon.Text && more != canon.Auto || holders[more] == less
}

// resolveType gives a column the type of --type, else the one that either side declares.
func (l *layout) resolveType(c *column) error {
	declared := [...]canon.Type{c.in[left].Type, c.in[right].Type}
	for side, typ := range declared {
		if c.typ == "" && says(typ, declared[1-side]) {
			c.typ, c.from = typ, fmt.Sprintf("%s on the %s", cmp.Or(c.in[side].Declared, "the values"), sideNames[side])
		}
	}
	if c.typ == "" {
		return fmt.Errorf("the column %s is %s on the left and %s on the right, which cannot be compared: say how to read it, as with %s, or leave it out with --ignore",
			delimited.Quote(c.name), cmp.Or(c.in[left].Declared, string(declared[left])), cmp.Or(c.in[right].Declared, string(declared[right])), c.asText())
	}
	if c.typ == canon.Auto && c.from != byFlag {
		c.from = "each cell"
	}
	for side := range c.rule {
		c.rule[side] = l.ruleFor(c, side, c.typ)
	}
	// Where a database renders a value, its spelling says nothing of the data; but for a number's digits.
	written := func(t canon.Type) bool { return t == canon.Auto || t == canon.Text }
	c.spelling = c.typ != canon.Text && written(declared[left]) && written(declared[right]) ||
		c.typ == canon.Number && (written(declared[left]) || written(declared[right]))
	return nil
}

// neutralise frees from their databases' settings the columns whose text depends on them on both sides. Against a file
// or a text column the usual text stays, since that is what an export holds.
func (l *layout) neutralise(tables [2]engine.Table) {
	for _, c := range l.compared {
		if !c.in[left].Local || !c.in[right].Local {
			continue
		}
		for side, t := range tables {
			t.(engine.Neutraliser).Neutralise(c.at[side])
		}
	}
}

func (l *layout) ruleFor(c *column, side int, typ canon.Type) canon.Rule {
	own, other, isFile := c.in[side], c.in[1-side], l.schemas[side].Text
	rule := canon.Rule{
		Type: typ, Zone: l.Zone,
		// In a file, a cell that is not of its type is more likely misread than different.
		Lenient: !isFile && c.from != byFlag,
		Literal: own.Type == canon.Text && c.from != byFlag,
		Padded:  own.Padded || own.Type == canon.Auto && other != nil && other.Padded,
		Blobs:   own.Type == canon.Binary,

		AnyLineEnd: l.IgnoreLineEnds,
	}
	if other != nil && (own.Type == canon.Text || own.Type == canon.Auto) {
		// These cells may be the other table's, as its database writes them.
		rule.PaddedTo = other.PaddedTo
		rule.Currency = other.Currency
	}
	for _, in := range c.in {
		rule.Float32 = rule.Float32 || in != nil && in.FloatBits == 32
		rule.Float64 = rule.Float64 || in != nil && in.FloatBits == 64
	}

	switch {
	case l.Null != nil && isFile && typ != canon.Text && typ != canon.UTF8 && typ != canon.Auto:
		// Quotes make it text only in a column that can hold text.
		rule.Null = []byte(*l.Null)
	case l.Null == nil && (isFile || l.schemas[1-side].Text):
		rule.Null = []byte{}
	}
	if isFile {
		rule.Comma, rule.DateOrder = l.Comma, l.DateOrder
	}
	return rule
}
