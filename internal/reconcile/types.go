package reconcile

import (
	"cmp"
	"fmt"

	"github.com/hatbus/hatbus/internal/canon"
	"github.com/hatbus/hatbus/internal/table"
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
		return fmt.Errorf("the column %s is %s on the left and %s on the right, which cannot be compared: say how to read it, as with --type %s=text, or leave it out with --ignore",
			table.Quote(c.name), cmp.Or(c.in[left].Declared, string(declared[left])), cmp.Or(c.in[right].Declared, string(declared[right])), c.name)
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

func (l *layout) ruleFor(c *column, side int, typ canon.Type) canon.Rule {
	own, other, isFile := c.in[side], c.in[1-side], l.schemas[side].Text
	rule := canon.Rule{
		Type: typ, Zone: l.Zone,
		// In a file, a cell that is not of its type is more likely misread than different.
		Lenient: !isFile && c.from != byFlag,
		Literal: own.Type == canon.Text && c.from != byFlag,
		Padded:  own.Padded || own.Type == canon.Auto && other != nil && other.Padded,
	}
	switch {
	case l.Null != nil && isFile && typ != canon.Text && typ != canon.Auto:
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
