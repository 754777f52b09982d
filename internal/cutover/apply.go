package cutover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/words"
)

// Apply makes the change that an entry asks for. If it returns an error, the state is as it was.
func (s *State) Apply(e *Entry) error {
	if strings.TrimSpace(e.Reason) == "" && (e.Action == Void || e.Now) {
		return errors.New("this step undoes what the record says, so it needs a --reason")
	}
	onGroup := map[Action]func(*Entry, *Group) error{Sign: s.sign, Switch: s.switchOver, Rollback: s.rollBack}[e.Action]
	onTable := map[Action]func(*Entry, *Table) error{Record: s.record, Void: s.void, Retire: s.retire}[e.Action]
	switch {
	case e.Action == Add:
		return s.add(e)
	case e.Action == Open:
		return s.open(e.Period, e.Reason)
	case e.Action == Close:
		return s.close(e.Period)
	case onGroup != nil:
		g, err := s.Group(e.Group)
		if err != nil {
			return err
		}
		return onGroup(e, g)
	case onTable != nil:
		t, err := s.Table(e.Table)
		if err != nil {
			return err
		}
		return onTable(e, t)
	}
	return fmt.Errorf("there is no action %q", e.Action)
}

// add makes a group, or gives more tables to one that has not switched.
func (s *State) add(e *Entry) error {
	g, known := s.groups[e.Group]
	if !known {
		g = &Group{Name: e.Group, Legacy: e.Legacy, New: cmp.Or(e.New, "new"), Next: Legacy, taken: map[Period]bool{}}
	}
	switch {
	case cmp.Or(g.Legacy, defaultLegacy) == g.New:
		return fmt.Errorf("the old tables and the new cannot both be in the schema %q: check --legacy and --new", g.New)
	case cmp.Or(e.Legacy, g.Legacy) != g.Legacy || cmp.Or(e.New, g.New) != g.New:
		return refuse("`%s` has its tables in the schemas %q and %q: make another group for others", g.Name, cmp.Or(g.Legacy, defaultLegacy), g.New)
	case g.Next == New || slices.ContainsFunc(s.Periods, func(p Period) bool { return g.taken[p] && (!s.closed[p] || p == s.Latest()) }):
		return refuse("`%s` has switched, and a table that joined it would not be proven: make another group", g.Name)
	}
	named := map[string]bool{}
	for _, name := range e.Tables {
		place := g.place(name)
		if t := cmp.Or(s.tables[name], s.places[place]); t != nil {
			return refuse("`%s` is already in the group `%s`, and a table has one owner", t.Name, t.Group.Name)
		} else if named[place] {
			return fmt.Errorf("the table %q is named twice", name)
		}
		named[place] = true
	}
	if !known {
		s.groups[g.Name], s.Groups = g, append(s.Groups, g)
	}
	for _, name := range e.Tables {
		s.tables[name] = &Table{Name: name, Group: g, clean: map[Period]bool{}}
		g.Tables, s.places[g.place(name)] = append(g.Tables, s.tables[name]), s.tables[name]
	}
	g.NeedsSignature, g.Signer = g.NeedsSignature || e.NeedsSignature, ""
	return nil
}

// open fixes the period's owners.
func (s *State) open(p Period, reason string) error {
	switch {
	case slices.Contains(s.Periods, p):
		return refuse("%s has been opened already, and its owners are fixed", p)
	case p < s.Latest():
		return refuse("%s cannot open after %s: periods open in order", p, s.Latest())
	case len(s.Periods) > 0 && p > s.Latest()+12 && strings.TrimSpace(reason) == "":
		return refuse("%s is more than a year after %s, and no month between them could open afterwards: check the year, or give a --reason", p, s.Latest())
	}
	s.Periods = append(s.Periods, p)
	for _, g := range s.Groups {
		g.taken[p] = g.Next == New
	}
	return nil
}

func (s *State) close(p Period) error {
	if !slices.Contains(s.Periods, p) {
		return refuse("%s has not been opened", p)
	} else if s.closed[p] {
		return refuse("%s has closed already", p)
	}
	s.closed[p] = true
	return nil
}

// Admits says why a table can have no evidence of a period, or nil.
func (s *State) Admits(table string, p Period) error {
	t, err := s.Table(table)
	switch {
	case err != nil:
		return err
	case !slices.Contains(s.Periods, p):
		return fmt.Errorf("%s has not been opened: run \"hatbus cutover open %[1]s\"", p)
	case t.retired != "":
		return fmt.Errorf("the old `%s` has been %s, so there is nothing to compare", t.Name, t.retired)
	}
	return nil
}

func (s *State) record(e *Entry, t *Table) error {
	if err := s.Admits(t.Name, e.Period); err != nil {
		return err
	}
	if err := e.Evidence.check(t.recipe); err != nil {
		return err
	}
	if t.recipe = cmp.Or(t.recipe, &e.Evidence.Recipe); e.Evidence.Equal {
		t.clean[e.Period] = t.clean[e.Period] || e.Evidence.Covers(e.Period)
	} else if e.Period > t.spoiled {
		t.spoiled, t.spoiledAt = e.Period, e.At
		s.doubt(t)
	}
	return nil
}

// void leaves a difference where it is: a period that has differed stays spoiled under any recipe.
func (s *State) void(_ *Entry, t *Table) error {
	if t.recipe == nil {
		return refuse("`%s` has no evidence to void", t.Name)
	}
	t.recipe, t.clean = nil, map[Period]bool{}
	s.doubt(t)
	return nil
}

// doubt takes back a signature, and a switch that has not taken effect, if a table is not proven now.
func (s *State) doubt(t *Table) {
	if g := t.Group; s.Clean(t) < s.proofPeriods {
		if g.Signer = ""; !g.taken[s.Latest()] {
			g.Next = Legacy
		}
	}
}

func (s *State) sign(e *Entry, g *Group) error {
	g.Signer = e.Actor
	return nil
}

func (s *State) switchOver(_ *Entry, g *Group) error {
	const most = 20
	if g.Next == New {
		return refuse("`%s` has been switched already", g.Name)
	}
	if lacks := s.Lacks(g); len(lacks) > most {
		return refuse("`%s` cannot switch:\n%s\nand %d more, which \"hatbus cutover status\" lists", g.Name, strings.Join(lacks[:most], "\n"), len(lacks)-most)
	} else if lacks != nil {
		return refuse("`%s` cannot switch:\n%s", g.Name, strings.Join(lacks, "\n"))
	}
	g.Next = New
	return nil
}

func (s *State) rollBack(e *Entry, g *Group) error {
	unclosed := slices.DeleteFunc(slices.Clone(s.Periods), func(p Period) bool { return !g.taken[p] || s.closed[p] })
	switch {
	case g.Next == Legacy && !e.Now:
		return refuse("`%s` has no switch to roll back: its next period is the legacy platform's", g.Name)
	case !s.CanRollBack(g):
		return refuse("`%s` has been the new platform's since %s, and a rollback stays possible for %d periods", g.Name, s.owned(g)[0], rollbackPeriods)
	case e.Now && len(unclosed) == 0:
		return refuse("`%s` has no open period on the new platform to hand back, and a closed one keeps its owner: leave out --now", g.Name)
	}
	for _, p := range unclosed {
		g.taken[p] = !e.Now
	}
	g.Next = Legacy
	return nil
}

// retire renames an old table, and on a later call drops it.
func (s *State) retire(e *Entry, t *Table) error {
	g, left := t.Group, t.renamedAt+dropPeriods-len(s.Periods)
	switch {
	case t.retired == Dropped:
		return refuse("the old `%s` has been dropped already", t.Name)
	case t.retired == Renamed && left > 0:
		return refuse("the old `%s` has been renamed, and may be dropped once %s opened", t.Name, words.Count(left, "more period")+words.Pick(left, " has", " have"))
	}
	var lacks []string
	switch {
	case !g.taken[s.Latest()] || g.Next == Legacy:
		lacks = append(lacks, "its group has not switched")
	case s.CanRollBack(g):
		lacks = append(lacks, fmt.Sprintf("its group can still roll back, within %d periods from %s", rollbackPeriods, s.owned(g)[0]))
	default:
		if at := slices.IndexFunc(s.Periods, func(p Period) bool { return !g.taken[p] && !s.closed[p] }); at >= 0 {
			lacks = append(lacks, fmt.Sprintf("it still owns %s, which has not closed", s.Periods[at]))
		}
	}
	if e.Use != nil {
		if quiet := e.Use.LastRead.Add(QuietDays * 24 * time.Hour); quiet.After(e.At) {
			lacks = append(lacks, fmt.Sprintf("it was read on %s, and must have no reader for %d days", e.Use.LastRead.Format(time.DateOnly), QuietDays))
		}
		if len(e.Use.Downstream) > 0 {
			lacks = append(lacks, "it still has "+words.List(e.Use.Downstream, "and")+" downstream")
		}
	} else if t.retired == "" {
		lacks = append(lacks, "its last read is not known: give --reads FILE, with a line for it")
	}
	switch {
	case lacks != nil:
		return refuse("the old `%s` cannot retire:\n%s", t.Name, strings.Join(lacks, "\n"))
	case t.retired == Renamed:
		t.retired = Dropped
	default:
		t.retired, t.renamedAt = Renamed, len(s.Periods)
	}
	return nil
}
