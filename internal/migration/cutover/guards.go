package cutover

import (
	"fmt"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
)

// Guard judges a new step whose group or table exists. It refuses one that the record does not support, unless the
// entry has a reason. Then it notes in the entry what that reason overrides.
func (s *State) Guard(e *Entry) error {
	var (
		subject string
		doubts  []string
	)
	switch e.Action {
	case Open:
		subject = e.Period.String() + " cannot open"
		doubts = append(notBegun(e.Period, e.At), s.doubtsOnOpening(e.Period)...)
	case Close:
		subject = e.Period.String() + " cannot close"
		doubts = notBegun(e.Period, e.At)
	case Record:
		subject = fmt.Sprintf("this is no evidence of `%s` for %s, so check --table, --as and --period",
			e.Table, e.Period)
		doubts = s.doubtsOnEvidence(e, s.tables[e.Table])
	case Switch:
		subject = "`" + e.Group + "` cannot switch"
		doubts = s.doubtsOnSwitch(s.groups[e.Group], e.At)
	case Retire:
		subject = "the old `" + e.Table + "` cannot retire"
		doubts = s.doubtsOnRetiring(e, s.tables[e.Table])
	}

	if doubts != nil && !e.hasReason() {
		return refuse("%s:\n%s\nIf the step is right anyway, give a --reason. The log keeps it with what it overrides",
			subject, firstLines(doubts))
	}
	e.Overrides = doubts
	return nil
}

func notBegun(p Period, now time.Time) []string {
	if p.hasBegun(now) {
		return nil
	}
	return []string{fmt.Sprintf("%s has not begun", p)}
}

// doubtsOnOpening objects if months were skipped, so that a switch would take effect on a proof that has grown old.
func (s *State) doubtsOnOpening(p Period) (doubts []string) {
	for _, g := range s.Groups {
		takesEffect := g.Next == New && !g.onNew[s.Latest()]
		if !takesEffect || (g.forced && p == s.Latest()+1) {
			continue
		}

		for _, t := range g.Tables {
			if proof := s.proof(t); isOld(proof, p-1) {
				doubts = append(doubts, fmt.Sprintf("it would give `%s` to the new platform, "+
					"and the proof of `%s` ends in %s: roll the switch back, and prove it again",
					g.Name, t.Name, proof[len(proof)-1]))
				break
			}
		}
	}
	return doubts
}

func isOld(proof []Period, latest Period) bool {
	return len(proof) > 0 && latest > proof[len(proof)-1]+proofLife
}

func (s *State) doubtsOnEvidence(e *Entry, t *Table) []string {
	doubts := notBegun(e.Period, e.At)
	if why := s.whyMisfiled(t, e.Evidence); why != "" {
		doubts = append(doubts, why)
	}
	return doubts
}

func (s *State) doubtsOnSwitch(g *Group, now time.Time) (doubts []string) {
	for _, t := range g.Tables {
		for _, doubt := range s.doubtsOnProof(t, now) {
			doubts = append(doubts, "`"+t.Name+"`: "+doubt)
		}
	}
	return doubts
}

// doubtsOnProof says why a table that has its clean months should still not switch.
func (s *State) doubtsOnProof(t *Table, now time.Time) (doubts []string) {
	proof := s.proof(t)
	if proof == nil {
		return nil
	}

	last := proof[len(proof)-1]
	if !last.hasBegun(now) {
		doubts = append(doubts, fmt.Sprintf("its proof rests on %s, which has not begun", last))
	}
	if isOld(proof, s.Latest()) {
		doubts = append(doubts, fmt.Sprintf("its proof is old: it ends in %s, and the ledger has gone on to %s; "+
			"it needs %s again", last, s.Latest(), words.Count(s.proofPeriods, "clean month")))
	}
	if t.Group.NeedsSignature && t.Group.Signer != "" && t.unsigned && t.recipe.leavesOut() != nil {
		doubts = append(doubts, "the group was signed before this proof left out "+
			words.List(t.recipe.leavesOut(), "and")+": sign again")
	}
	return append(doubts, s.doubtsOnComparisons(t)...)
}

// doubtsOnComparisons says why the comparisons of a proven table do not support its proof.
func (s *State) doubtsOnComparisons(t *Table) (doubts []string) {
	if t.differs {
		doubts = append(doubts, "its latest comparison differed: compare it again")
	}

	for _, p := range s.proof(t) {
		entry := t.clean[p]
		if len(entry.Overrides) > 0 {
			continue
		}
		if why := s.whyMisfiled(t, entry.Evidence); why != "" {
			return append(doubts, fmt.Sprintf("in its evidence for %s, %s: compare its own tables", p, why))
		}
	}
	return doubts
}

// doubtsOnNewTable says why the new table should not be the only one. Both steps of a retirement need a proof that
// still stands, because only the old table can show that the new one is wrong.
func (s *State) doubtsOnNewTable(t *Table) []string {
	lack := s.Lack(t)
	if lack == "" {
		return s.doubtsOnComparisons(t)
	}

	var doubts []string
	for _, d := range t.differences {
		if d.SinceSwitch {
			doubts = append(doubts, d.String())
		}
	}
	return append(doubts, "it has lost its proof since the switch, and has "+lack)
}

func (s *State) doubtsOnRetiring(e *Entry, t *Table) []string {
	doubts := s.doubtsOnNewTable(t)

	if waited := s.endOfWait(t); !waited.hasBegun(e.At) {
		doubts = append(doubts, fmt.Sprintf("it had to wait for %s, which has not begun", waited))
	}

	if e.Use != nil && e.Use.Namesake != "" {
		doubts = append(doubts, fmt.Sprintf("--reads has a line for %s, but none for %s", e.Use.Namesake, t.Old()))
	}
	return doubts
}

// endOfWait returns the month whose opening allowed the next step of a table's retirement.
func (s *State) endOfWait(t *Table) Period {
	if t.retired == Renamed {
		return s.Periods[t.renamedAt+dropPeriods-1]
	}

	// A rollback ends when both of its periods have closed, or when a third opens.
	owned := s.owned(t.Group)
	if s.closed[owned[0]] && s.closed[owned[1]] {
		return owned[1]
	}
	return owned[min(rollbackPeriods, len(owned)-1)]
}
