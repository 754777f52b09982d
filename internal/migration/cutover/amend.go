package cutover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// register makes a table known by its names. A table that was removed gets its differences back, so that removing and
// adding it again makes no month clean.
func (s *State) register(t *Table) {
	place := t.Group.place(t.Name)
	s.tables[t.Name] = t
	s.places[place] = t
	for _, key := range t.nameKeys() {
		s.namesakes[key] = append(s.namesakes[key], t)
	}

	if before := s.removed[place]; before != nil && before.spoiled > t.spoiled {
		t.spoiled = before.spoiled
		t.spoiledAt = before.spoiledAt
		t.differences = before.differences
		s.revokeIfUnproven(t)
	}
}

// unregister undoes register.
func (s *State) unregister(t *Table) {
	delete(s.tables, t.Name)
	delete(s.places, t.Group.place(t.Name))
	for _, key := range t.nameKeys() {
		s.namesakes[key] = slices.DeleteFunc(s.namesakes[key], func(other *Table) bool { return other == t })
	}
}

// checkMember returns an error unless a group has a table of that name.
func (s *State) checkMember(g *Group, name string) error {
	t, err := s.Table(name)
	if err == nil && t.Group != g {
		return fmt.Errorf("`%s` is in the group `%s`, and not in `%s`", t.Name, t.Group.Name, g.Name)
	}
	return err
}

func (s *State) checkRemove(e *Entry, g *Group) error {
	named := map[string]bool{}
	for _, name := range e.Tables {
		if err := s.checkMember(g, name); err != nil {
			return err
		}
		if named[name] {
			return fmt.Errorf("the table %q is named twice", name)
		}
		named[name] = true
	}

	if s.hasSwitched(g) {
		return refuse("`%s` has switched, and its tables stay in it: "+
			"correct a name with \"hatbus cutover amend\", or roll back first", g.Name)
	}
	hasOwned := slices.ContainsFunc(s.Periods, func(p Period) bool { return g.onNew[p] })
	if hasOwned && len(e.Tables) == len(g.Tables) {
		return refuse("`%s` has had a period on the new platform, so it stays on the record: keep a table in it",
			g.Name)
	}
	return nil
}

// remove takes tables out of a group, and the group out of the state if they were its last.
func (s *State) remove(e *Entry, g *Group) {
	for _, name := range e.Tables {
		t := s.tables[name]
		s.unregister(t)
		s.dropClaims(t)
		s.removed[g.place(name)] = t
	}
	g.Tables = slices.DeleteFunc(g.Tables, func(t *Table) bool { return s.tables[t.Name] != t })
	g.removed = append(g.removed, e.Tables...)
	g.Signer = ""

	if len(g.Tables) == 0 {
		delete(s.groups, g.Name)
		s.Groups = slices.DeleteFunc(s.Groups, func(other *Group) bool { return other == g })
	}
}

// amended returns the names of a group and its tables as an amendment would leave them.
func amended(e *Entry, g *Group) *Group {
	after := &Group{Name: g.Name, Legacy: cmp.Or(e.Legacy, g.Legacy), New: cmp.Or(e.New, g.New)}
	for _, t := range g.Tables {
		name := t.Name
		if name == e.Table {
			name = e.To
		}
		after.Tables = append(after.Tables, &Table{Name: name, Group: after})
	}
	return after
}

func (s *State) checkAmend(e *Entry, g *Group) error {
	if (e.Table == "") != (e.To == "") {
		return errors.New("--table and --to go together, as in --table ordrs --to orders")
	}
	if e.Table != "" {
		if err := s.checkMember(g, e.Table); err != nil {
			return err
		}
	}

	after := amended(e, g)
	if after.Legacy == g.Legacy && after.New == g.New && e.Table == e.To {
		return errors.New("this would change nothing: give another --legacy or --new, or --table NAME --to NAME")
	}
	if err := after.checkSchemas(); err != nil {
		return err
	}

	places := map[string]*Table{}
	for i, t := range g.Tables {
		name := after.Tables[i].Name
		place := after.place(name)
		if other := places[place]; other != nil {
			return refuse("`%s` and `%s` would be one table: remove one of them", other.Name, t.Name)
		}
		places[place] = t

		for _, other := range []*Table{s.tables[name], s.places[place]} {
			if other != nil && other.Group != g {
				return refuseSecondOwner(other)
			}
		}
		if side := t.evidenceLostBy(after.Tables[i]); side != nil {
			return refuse("the evidence of `%s` was taken from %s, and would prove nothing of a table elsewhere: "+
				"discard it first with \"hatbus cutover void\"", t.Name, side.Location)
		}
	}
	return nil
}

// evidenceLostBy returns a side of a table's evidence that its amended names would not match, or nil. An amendment may
// correct a name to match the evidence, but may not carry a proof over to another table.
func (t *Table) evidenceLostBy(after *Table) *Side {
	if t.oldSide == nil {
		return nil
	}
	for _, owner := range []Owner{Legacy, New} {
		if side := t.side(owner); side.is(t.named(owner)) && !side.is(after.named(owner)) {
			return side
		}
	}

	name := engine.Relation{Name: after.Old().Name}
	renamed := !strings.EqualFold(t.Old().Name, name.Name)
	if renamed && t.oldSide.inDatabase() && !t.oldSide.is(name) && !t.newSide.is(name) {
		return t.oldSide
	}
	return nil
}

func (s *State) amend(e *Entry, g *Group) {
	after := amended(e, g)
	for _, t := range g.Tables {
		s.unregister(t)
	}

	g.Legacy = after.Legacy
	g.New = after.New
	for i, t := range g.Tables {
		t.Name = after.Tables[i].Name
		s.register(t)
		if t.oldSide != nil {
			// The right schemas may show that the evidence had the new table on its left.
			t.oldSide, t.newSide = t.Sides(&Evidence{Left: *t.oldSide, Right: *t.newSide})
		}
	}

	if g.Next == Legacy {
		g.Signer = ""
	}
}
