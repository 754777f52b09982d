package syncing

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
)

// decide says of each load whether it reads every row, and whether it looks for deletes. again is why the last try failed, if there was one.
func (s *Sync) decide(loads []*transfer.Load, again error) error {
	for _, l := range loads {
		switch {
		case l.Filled && l.Saved == nil && !s.Adopt:
			return fmt.Errorf("the target's table %s has rows that hatbus did not load: --adopt makes it equal to the source, and deletes the rows that the source lacks", l.Target)
		case l.Filled && l.Saved != nil && l.Saved.Source != l.Next.Source && !s.Resync:
			return fmt.Errorf("the target's table %s was loaded from %s, not from %s: choose another with --target-table, or replace its rows with --resync", l.Target, l.Saved.Source, l.Next.Source)
		}
	}
	regrouped, err := s.chooseSlot(loads)
	if err != nil {
		return err
	}
	for _, l := range loads {
		afresh := l.Saved == nil || s.Resync || s.Method == plan.Full
		reason := ""
		switch {
		case afresh:
		case l.Saved.Method != s.Method || !slices.Equal(l.Saved.Key, l.Next.Key) || !slices.Equal(l.Saved.Cursor, l.Next.Cursor):
			reason = "the method, the key or the cursor is not that of the last run"
		case l.Saved.Shape != l.Next.Shape || l.Saved.Source != l.Next.Source:
			reason = transfer.ErrReshaped.Error()
		case again != nil:
			reason = again.Error()
		case l.Altered:
			reason = "the target's table was dropped or emptied, or has lost a column"
		case regrouped:
			reason = "these tables have not followed one slot so far"
		}
		if reason != "" {
			l.Note("%s, so every row was read again", reason)
		}
		l.Whole = afresh || reason != ""
		l.Prune = afresh || s.Deletes || s.Method == plan.Log && l.Whole
		switch {
		case s.Method == plan.ByWatermark && !s.Deletes:
			l.Note("deletes are not seen, since a deleted row leaves no stamp (--deletes compares the keys), nor is a change whose stamp is older than the last run's")
		case s.Method == plan.ByWatermark:
			l.Note("an update whose stamp is older than the last run's is not seen")
		case l.Key == nil:
			l.Note("there is no key, so each run replaces every row")
		}
	}
	if s.Method == plan.Log && slices.ContainsFunc(loads, func(l *transfer.Load) bool { return l.Whole }) {
		// The tables share one position.
		for _, l := range loads {
			l.Whole, l.Prune = true, true
		}
	}
	return nil
}
