package cutover

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/internal/text/words"
)

// The figures of the rules.
const (
	// ProofPeriods is how many consecutive clean periods a real ledger asks for.
	ProofPeriods    = 2
	rollbackPeriods = 2
	dropPeriods     = 2
	// proofLife is how many months may open after a proof's last one before it is old. One may open before the last
	// has closed, so a proof that is kept up can be two behind.
	proofLife = 2
	// QuietDays is how long an old table must have had no reader.
	QuietDays = 30
)

// Owner is a platform.
type Owner string

// The platforms.
const (
	Legacy Owner = "legacy"
	New    Owner = "new"
)

// Stage is how far a table has come.
type Stage string

// The stages, in order.
const (
	InLegacy Stage = "legacy"
	DualRun  Stage = "dual-run"
	Proven   Stage = "proven"
	Switched Stage = "switched"
	Renamed  Stage = "renamed"
	Dropped  Stage = "dropped"
)

// State is how far a migration has come. Only Apply and Take change it.
type State struct {
	proofPeriods int

	// Periods are in the order of their opening, which is that of the calendar.
	Periods []Period
	closed  map[Period]bool

	// Groups are in the order of their adding, and groups has them by name.
	Groups []*Group
	groups map[string]*Group

	// tables is by name, and places by Group.place.
	tables, places map[string]*Table
	// namesakes has the tables by nameKey.
	namesakes map[string][]*Table
	// removed has the tables that have left their groups, by place.
	removed map[string]*Table
	// claims has, by Evidence.claimKeys, the tables whose evidence was read from a location, the earliest first.
	claims map[string][]claim
}

// Group is tables that switch together.
type Group struct {
	Name string
	// Legacy and New are the schemas of its tables. Legacy is empty unless it was given.
	Legacy, New    string
	Tables         []*Table
	NeedsSignature bool
	// Signer is empty until it is signed, and again once its proof has changed.
	Signer string
	// Next is the owner that the next period gets, and onNew holds the periods of the new platform.
	Next  Owner
	onNew map[Period]bool
	// forced says that its last switch overrode the guards.
	forced bool
	// removed names the tables that have been taken out of it.
	removed []string
}

// Table is one table of a group.
type Table struct {
	Name  string
	Group *Group
	// recipe is nil until it has evidence.
	recipe *Recipe
	// clean has each month's latest entry that found all of the month equal.
	clean map[Period]*Entry
	// oldSide and newSide are those of its latest evidence, and claimKeys are its keys in State.claims.
	oldSide, newSide *Side
	claimKeys        []string
	// unsigned says that its first evidence came after its group had been signed.
	unsigned bool
	// differences has an item for each month that differed, and differs says that its latest comparison did.
	differences []Difference
	differs     bool
	// spoiled is the last period that differed, and spoiledAt when that was found.
	spoiled   Period
	spoiledAt time.Time
	// retired is Renamed or Dropped, and renamedAt how many periods had opened by the first of those.
	retired   Stage
	renamedAt int
}

// NewState returns a state with no entry yet, in which a proof takes so many periods.
func NewState(proofPeriods int) *State {
	return &State{
		proofPeriods: proofPeriods,
		closed:       map[Period]bool{},
		groups:       map[string]*Group{},
		tables:       map[string]*Table{},
		places:       map[string]*Table{},
		namesakes:    map[string][]*Table{},
		removed:      map[string]*Table{},
		claims:       map[string][]claim{},
	}
}

func find[T any](kind, name string, all map[string]*T) (*T, error) {
	if found := all[name]; found != nil {
		return found, nil
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there is no %s %q: add it with \"hatbus cutover add GROUP TABLE...\"", kind, name)
	}
	return nil, fmt.Errorf("there is no %s %q: %s", kind, name, suggest.Hint(name, slices.Sorted(maps.Keys(all))))
}

// Group finds a group.
func (s *State) Group(name string) (*Group, error) { return find("group", name, s.groups) }

// Table finds a table.
func (s *State) Table(name string) (*Table, error) { return find("table", name, s.tables) }

// IsClosed reports whether a period has closed.
func (s *State) IsClosed(p Period) bool { return s.closed[p] }

// Latest returns the period that opened last, or 0.
func (s *State) Latest() Period {
	if len(s.Periods) == 0 {
		return 0
	}
	return s.Periods[len(s.Periods)-1]
}

// Owner returns whose result is published for a period.
func (g *Group) Owner(p Period) Owner {
	if g.onNew[p] {
		return New
	}
	return Legacy
}

// owned returns the latest periods, as far back as they have all been the new platform's.
func (s *State) owned(g *Group) []Period {
	first := len(s.Periods)
	for first > 0 && g.onNew[s.Periods[first-1]] {
		first--
	}
	return s.Periods[first:]
}

// CanRollBack reports whether a group that has switched is still within its two periods.
func (s *State) CanRollBack(g *Group) bool {
	owned := s.owned(g)
	if len(owned) == rollbackPeriods {
		return slices.ContainsFunc(owned, func(p Period) bool { return !s.closed[p] })
	}
	return len(owned) < rollbackPeriods
}

// counts reports whether a period counts towards a table's proof.
func (s *State) counts(t *Table, p Period) bool {
	return p > t.spoiled && t.clean[p] != nil && s.closed[p]
}

// proof returns the latest months that prove a table, or none.
func (s *State) proof(t *Table) []Period {
	for end := len(s.Periods); end >= s.proofPeriods && s.proofPeriods > 0; end-- {
		months := s.Periods[end-s.proofPeriods : end]
		consecutive := int(months[len(months)-1]-months[0]) == len(months)-1
		if consecutive && !slices.ContainsFunc(months, func(p Period) bool { return !s.counts(t, p) }) {
			return months
		}
	}
	return nil
}

// Clean counts a table's consecutive closed periods with evidence, since its last difference. Once they make a proof,
// a period with no evidence does not undo it, although the proof grows old.
func (s *State) Clean(t *Table) int {
	streak := 0
	for i, p := range s.Periods {
		switch {
		case streak >= s.proofPeriods:
			return streak
		case s.counts(t, p) && i > 0 && s.Periods[i-1] == p-1:
			streak++
		case s.counts(t, p):
			streak = 1
		case s.closed[p] || slices.ContainsFunc(s.Periods[i:], s.IsClosed):
			streak = 0
		}
	}
	return streak
}

// Stage returns how far a table has come.
func (s *State) Stage(t *Table) Stage {
	switch {
	case t.retired != "":
		return t.retired
	case t.Group.onNew[s.Latest()]:
		return Switched
	case s.Clean(t) >= s.proofPeriods:
		return Proven
	case t.recipe != nil:
		return DualRun
	}
	return InLegacy
}

// Lack says what a table lacks to be proven, or returns "".
func (s *State) Lack(t *Table) string {
	clean := s.Clean(t)
	if clean >= s.proofPeriods {
		return ""
	}

	var reasons []string
	if t.spoiled != 0 {
		reasons = append(reasons, fmt.Sprintf("%s differed on %s", t.spoiled, t.spoiledAt.Format("2 January")))
	}
	recent := s.Periods[max(len(s.Periods)-s.proofPeriods-1, 0):]
	for _, p := range recent {
		switch {
		case p <= t.spoiled:
			// The difference is the reason.
		case t.clean[p] == nil:
			reasons = append(reasons, p.String()+" has no evidence of the whole month")
		case !s.closed[p]:
			reasons = append(reasons, p.String()+" has not closed")
		}
	}

	lack := fmt.Sprintf("%d of %d clean periods", clean, s.proofPeriods)
	if reasons != nil {
		lack += "; " + words.List(reasons, "and")
	}
	return lack
}

// Lacks lists all that keeps a group from switching.
func (s *State) Lacks(g *Group) (all []string) {
	for _, t := range g.Tables {
		if lack := s.Lack(t); lack != "" {
			all = append(all, "`"+t.Name+"`: "+lack)
		}
	}
	if g.NeedsSignature && g.Signer == "" {
		all = append(all, "the group needs a signature")
	}
	return all
}
