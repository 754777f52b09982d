package cutover

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// claim records that a side was compared as a table's evidence. It then cannot be the evidence of another table.
type claim struct {
	table *Table
	side  *Side
}

// claimKeys returns the keys of a side in State.claims. A file's key includes its columns, since one path may hold the
// export of one table after another.
func (e *Evidence) claimKeys(side *Side) (keys []string) {
	if side.Identity != "" {
		keys = append(keys, side.Identity)
	}

	switch {
	case side.inDatabase():
		keys = append(keys, side.Location)
	case side.Location != "":
		columns := slices.AppendSeq(e.Recipe.ignored(), maps.Keys(e.Recipe.Columns))
		keys = append(keys, fmt.Sprintf("%q %q", side.Location, foldedSet(columns)))
	}
	return keys
}

func (s *State) claim(t *Table, e *Evidence) {
	for _, side := range []*Side{&e.Left, &e.Right} {
		for _, key := range e.claimKeys(side) {
			if !slices.Contains(t.claimKeys, key) {
				t.claimKeys = append(t.claimKeys, key)
				s.claims[key] = append(s.claims[key], claim{table: t, side: side})
			}
		}
	}
}

func (s *State) dropClaims(t *Table) {
	for _, key := range t.claimKeys {
		s.claims[key] = slices.DeleteFunc(s.claims[key], func(c claim) bool { return c.table == t })
	}
	t.claimKeys = nil
}

// whyMisfiled says why evidence seems to be of another table than t, or returns "".
func (s *State) whyMisfiled(t *Table, e *Evidence) string {
	for _, side := range []*Side{&e.Left, &e.Right} {
		if other := s.namedBy(side, t); other != nil {
			return fmt.Sprintf("%s has the name of `%s`, which is another table of the ledger",
				side.Location, other.Name)
		}
		if other := s.claimant(e, side, t); other != nil {
			return fmt.Sprintf("%s is already the evidence of `%s`", side.Location, other.Name)
		}
		if side.StandsInFor != "" {
			return fmt.Sprintf("%s is not %s, which the ledger names and which that database also has",
				side.Location, side.StandsInFor)
		}
	}
	return ""
}

// claimant returns the table that had a side as its evidence before t did, or nil. A side that bears t's name is t's,
// whoever had it first.
func (s *State) claimant(e *Evidence, side *Side, t *Table) *Table {
	bearsName := func(of *Table) bool { return side.is(engine.Relation{Name: of.Old().Name}) }
	for _, key := range e.claimKeys(side) {
		for _, c := range s.claims[key] {
			if c.table == t {
				break
			}
			if side.isSame(c.side) && (!bearsName(t) || bearsName(c.table)) {
				return c.table
			}
		}
	}
	return nil
}

// namedBy returns another table whose name fits a side better than t's does, or nil.
func (s *State) namedBy(side *Side, t *Table) *Table {
	if !side.inDatabase() {
		return s.namedByFile(side.fileWords(), t)
	}

	isAt := func(of *Table) bool { return side.is(of.named(Legacy)) || side.is(of.named(New)) }
	if isAt(t) {
		return nil
	}

	name := side.relation().Name
	for _, other := range s.namesakes[nameKey(name)] {
		hasOnlyItsName := strings.EqualFold(name, other.Old().Name) && !strings.EqualFold(name, t.Old().Name)
		if isAt(other) || hasOnlyItsName {
			return other
		}
	}
	return nil
}

// namedByFile looks for the longest name among the words of a file's, so that order_items_2026.csv is of order_items,
// and not of items.
func (s *State) namedByFile(words []string, t *Table) *Table {
	for length := len(words); length > 0; length-- {
		var found []*Table
		for start := 0; start+length <= len(words); start++ {
			found = append(found, s.namesakes[strings.Join(words[start:start+length], " ")]...)
		}

		if slices.Contains(found, t) {
			return nil
		}
		if len(found) > 0 {
			return found[0]
		}
	}
	return nil
}
