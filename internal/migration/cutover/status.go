package cutover

import (
	"fmt"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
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
	// Removed names the tables that have been taken out of it.
	Removed []string `json:"removed,omitempty"`
}

// TableStatus is one table.
type TableStatus struct {
	Name         string `json:"name"`
	State        Stage  `json:"state"`
	CleanPeriods int    `json:"clean_periods"`
	Lacks        string `json:"lacks,omitempty"`
	// Doubts has what the guards have against its proof, although it has its clean periods.
	Doubts      []string     `json:"doubts,omitempty"`
	LeavesOut   []string     `json:"leaves_out,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	// Overrides has what was against the evidence of its proof, and was overridden with a reason.
	Overrides []string `json:"overrides,omitempty"`
}

// Difference is a month in which a table differed. It counts the comparisons that differed, and describes the last.
type Difference struct {
	Period      Period    `json:"period"`
	Comparisons int       `json:"comparisons"`
	At          time.Time `json:"at"`
	Rows        int64     `json:"rows"`
	Found       string    `json:"found"`
	// SinceSwitch says that the new platform was the owner by then.
	SinceSwitch bool `json:"since_switch"`
}

func (d Difference) String() string {
	text := fmt.Sprintf("%s differed in %s", d.Period, d.Found)
	if d.Comparisons > 1 {
		text += fmt.Sprintf(", the last of %d comparisons that differed", d.Comparisons)
	}
	if d.SinceSwitch {
		text += ", after the switch"
	}
	return text
}

// PeriodStatus is one period, with each group's owner.
type PeriodStatus struct {
	Period Period           `json:"period"`
	Closed bool             `json:"closed"`
	Owners map[string]Owner `json:"owners"`
}

// Status describes the state at a time.
func (s *State) Status(now time.Time) *Status {
	status := &Status{Groups: []GroupStatus{}, Periods: []PeriodStatus{}}
	for _, p := range s.Periods {
		owners := map[string]Owner{}
		for _, g := range s.Groups {
			owners[g.Name] = g.Owner(p)
		}
		status.Periods = append(status.Periods, PeriodStatus{Period: p, Closed: s.closed[p], Owners: owners})
	}

	for _, g := range s.Groups {
		status.Groups = append(status.Groups, s.GroupStatus(g, now))
	}
	return status
}

// GroupStatus describes one group at a time.
func (s *State) GroupStatus(g *Group, now time.Time) GroupStatus {
	status := GroupStatus{
		Name:           g.Name,
		Owner:          g.Owner(s.Latest()),
		NextOwner:      g.Next,
		NeedsSignature: g.NeedsSignature,
		SignedBy:       g.Signer,
		Removed:        slices.Clone(g.removed),
	}
	for _, t := range g.Tables {
		status.Tables = append(status.Tables, s.tableStatus(t, now))
	}

	status.NextStep = s.nextStep(g, status.Tables)
	return status
}

func (s *State) tableStatus(t *Table, now time.Time) TableStatus {
	status := TableStatus{
		Name:         t.Name,
		State:        s.Stage(t),
		CleanPeriods: s.Clean(t),
		Lacks:        s.Lack(t),
		LeavesOut:    s.LeavesOut(t),
		Differences:  slices.Clone(t.differences),
	}

	if t.Group.Next == Legacy {
		status.Doubts = s.doubtsOnProof(t, now)
	} else if status.Lacks == "" {
		status.Doubts = s.doubtsOnComparisons(t)
	}
	for _, p := range s.proof(t) {
		for _, override := range t.clean[p].Overrides {
			status.Overrides = append(status.Overrides, fmt.Sprintf("in %s, %s", p, override))
		}
	}
	return status
}

// nextStep says what a group waits for.
func (s *State) nextStep(g *Group, tables []TableStatus) string {
	var unproven, doubted, standing, renamed, renamedUnproven int
	for _, t := range tables {
		switch {
		case t.State == Dropped:
		case t.State == Renamed && (t.Lacks != "" || t.Doubts != nil):
			renamedUnproven++
		case t.State == Renamed:
			renamed++
		case t.Lacks != "":
			unproven++
		case t.Doubts != nil:
			doubted++
		default:
			standing++
		}
	}

	owner := g.Owner(s.Latest())
	switch {
	case len(s.Periods) == 0:
		return "open a period"
	case owner != g.Next:
		return fmt.Sprintf("open the next period, which goes to the %s platform", g.Next)
	case owner == Legacy && unproven > 0:
		return "prove " + words.Count(unproven, "table") + " with reconcile --ledger, and close the periods"
	case owner == Legacy && doubted > 0:
		return "mend the proof of " + words.Count(doubted, "table")
	case owner == Legacy && g.NeedsSignature && g.Signer == "":
		return "sign"
	case owner == Legacy:
		return "switch"
	case unproven+doubted > 0 && s.CanRollBack(g):
		return "roll back, or mend " + words.Count(unproven+doubted, "table") + " whose proof is lost"
	case unproven+doubted > 0:
		return "mend " + words.Count(unproven+doubted, "table") + " whose proof is lost, " +
			"and prove again before retiring"
	case s.CanRollBack(g):
		return fmt.Sprintf("point the views at the new platform; rollback is possible for %d periods from %s",
			rollbackPeriods, s.owned(g)[0])
	case standing > 0:
		return "retire " + words.Count(standing, "old table")
	case renamedUnproven > 0:
		return "explain why " + words.Count(renamedUnproven, "renamed table") + " lost the proof; " +
			"the drop needs that as its --reason"
	case renamed > 0:
		return fmt.Sprintf("retire %s again, to drop, %d periods after the renaming",
			words.Count(renamed, "old table"), dropPeriods)
	}
	return "none: the old tables are gone"
}
