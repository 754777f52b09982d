package audit

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// morning says what the stores got from a platform after a night, and when it had published all that it owns.
func (a *Audit) morning(night int, isNew bool) (outcome string, out calendar.Time) {
	n := &a.nights[night]
	outcome = rehearsal.Shadow

	for wave, ownedByNew := range a.months[n.month].isNew {
		if ownedByNew != isNew {
			continue
		}

		at, published := n.published[owner{wave: wave, isNew: isNew}]
		if !published {
			at = calendar.Never
		}
		if outcome == rehearsal.Shadow {
			outcome = rehearsal.OnTime
			out = at
		}
		out = max(out, at)

		if isNew && slices.Contains(n.staleWaves, wave) {
			outcome = rehearsal.Stale
		}
	}

	if outcome != rehearsal.Shadow && out > a.course.Nights[night].Deadline {
		outcome = rehearsal.Missed
	}
	return outcome, out
}

// judgeMornings judges R2. It also gives each night its outcomes, and counts them in the verdict.
func (a *Audit) judgeMornings(v *rehearsal.Verdict) rehearsal.Requirement {
	var (
		f finding
		// owned counts the mornings of the new platform, and tightest is the one with the least to spare.
		owned, tightest, longest int
		leastSpare               = calendar.MaxSpan
	)

	for night := range a.nights {
		shown := &a.course.Nights[night]
		shown.OldMorning, _ = a.morning(night, false)
		if shown.OldMorning == rehearsal.Missed {
			v.MissedOld++
		}

		outcome, out := a.morning(night, true)
		shown.NewMorning = outcome
		switch outcome {
		case rehearsal.Missed:
			v.MissedNew++
			noteMiss(&f, shown, out)
		case rehearsal.Stale, rehearsal.OnTime:
			owned++
			if spare := shown.Deadline.Sub(out); spare < leastSpare {
				leastSpare = spare
				tightest = night
			}
		}
		if outcome == rehearsal.Stale {
			v.StaleNew++
		}

		took := a.nights[night].took
		if took >= a.promises.New.Limit {
			f.worst("nights over the limit", float64(took), "the batch took %s for %s", took.Rough(), shown.Day)
		}
		if took > a.nights[longest].took {
			longest = night
		}
	}

	if !slices.ContainsFunc(a.course.Nights, func(n rehearsal.Night) bool { return n.NewFinish != calendar.Never }) {
		f.once("the new batch never ran, so there is no evidence")
	}

	held := fmt.Sprintf("the batch took at most %s, for %s", a.nights[longest].took.Rough(), a.calendar.Label(longest))
	if owned == 0 {
		held += ", and never owned anything"
	} else {
		held += fmt.Sprintf("; on all %s that it owned, at least %s were to spare, after the night of %s",
			words.Count(owned, "morning"), leastSpare.Rough(), a.calendar.Label(tightest))
	}
	promise := fmt.Sprintf("the new batch stays under %s, and what it owns is out by the deadline",
		a.promises.New.Limit)
	return f.judge("R2", promise, held)
}

func noteMiss(f *finding, night *rehearsal.Night, out calendar.Time) {
	if out == calendar.Never {
		f.first("such nights", "%s was never published", night.Day)
		return
	}

	late := out.Sub(night.Deadline)
	f.worst("late mornings", float64(late), "%s came out %s after the deadline", night.Day, late.Rough())
}
