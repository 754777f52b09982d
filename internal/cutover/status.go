package cutover

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/words"
)

// Status is a state as it is shown.
type Status struct {
	Groups  []GroupStatus  `json:"groups"`
	Periods []PeriodStatus `json:"periods"`
}

// GroupStatus is one group. Its owner is that of the period that opened last.
type GroupStatus struct {
	Name           string        `json:"name"`
	Owner          Owner         `json:"owner"`
	NextOwner      Owner         `json:"next_owner"`
	NeedsSignature bool          `json:"needs_signature"`
	SignedBy       string        `json:"signed_by,omitempty"`
	NextStep       string        `json:"next_step"`
	Tables         []TableStatus `json:"tables"`
}

// TableStatus is one table.
type TableStatus struct {
	Name         string `json:"name"`
	State        Stage  `json:"state"`
	CleanPeriods int    `json:"clean_periods"`
	Lacks        string `json:"lacks,omitempty"`
}

// PeriodStatus is one period, with each group's owner.
type PeriodStatus struct {
	Period Period           `json:"period"`
	Closed bool             `json:"closed"`
	Owners map[string]Owner `json:"owners"`
}

// Status describes the state.
func (s *State) Status() *Status {
	status := &Status{Groups: []GroupStatus{}, Periods: []PeriodStatus{}}
	for _, p := range s.Periods {
		owners := map[string]Owner{}
		for _, g := range s.Groups {
			owners[g.Name] = g.Owner(p)
		}
		status.Periods = append(status.Periods, PeriodStatus{p, s.closed[p], owners})
	}
	for _, g := range s.Groups {
		shown := GroupStatus{g.Name, g.Owner(s.Latest()), g.Next, g.NeedsSignature, g.Signer, s.NextStep(g), nil}
		for _, t := range g.Tables {
			shown.Tables = append(shown.Tables, TableStatus{t.Name, s.Stage(t), s.Clean(t), s.Lack(t)})
		}
		status.Groups = append(status.Groups, shown)
	}
	return status
}

// NextStep says what a group waits for.
func (s *State) NextStep(g *Group) string {
	count := func(is func(*Table) bool) int {
		return len(slices.DeleteFunc(slices.Clone(g.Tables), func(t *Table) bool { return !is(t) }))
	}
	unproven := count(func(t *Table) bool { return s.Clean(t) < s.proofPeriods })
	switch owner := g.Owner(s.Latest()); {
	case len(s.Periods) == 0:
		return "open a period"
	case owner != g.Next:
		return fmt.Sprintf("open the next period, which goes to the %s platform", g.Next)
	case owner == Legacy && unproven > 0:
		return "prove " + words.Count(unproven, "table") + " with reconcile --ledger, and close the periods"
	case owner == Legacy && g.NeedsSignature && g.Signer == "":
		return "sign"
	case owner == Legacy:
		return "switch"
	case s.CanRollBack(g):
		return fmt.Sprintf("point the views at the new platform; rollback is possible for %d periods from %s", rollbackPeriods, s.owned(g)[0])
	}
	if standing := count(func(t *Table) bool { return t.retired == "" }); standing > 0 {
		return "retire " + words.Count(standing, "old table")
	} else if renamed := count(func(t *Table) bool { return t.retired == Renamed }); renamed > 0 {
		return fmt.Sprintf("retire %s again, to drop, %d periods after the renaming", words.Count(renamed, "old table"), dropPeriods)
	}
	return "none: the old tables are gone"
}
