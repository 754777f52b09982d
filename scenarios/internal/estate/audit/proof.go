package audit

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/text/words"
)

// The audit asks for these, whatever the plan thinks is enough.
const (
	cleanMonths = 2
	// maxMonthsBetween is how many may lie between the last month of a proof and the first of the new platform.
	maxMonthsBetween = 2
)

// proof is what had been shown of a wave when it switched.
type proof struct {
	// best is the longest streak of clean closed months since the last difference.
	best int
	// end is the last month that ended a streak of at least cleanMonths.
	end int
	// spoiled counts the months that differed.
	spoiled int
}

func (a *Audit) proofBefore(month, wave int) (p proof) {
	opened := a.months[month].opened
	streak := 0

	for i := range month {
		m := &a.months[i]
		switch {
		case m.differed[wave] <= opened:
			streak = 0
			p.best = 0
			p.spoiled++
		case m.compared[wave] <= opened && m.closed <= opened:
			streak++
		default:
			streak = 0
		}

		p.best = max(p.best, streak)
		if streak >= cleanMonths {
			p.end = i
		}
	}
	return p
}

// judgeProofs judges R3.
func (a *Audit) judgeProofs() rehearsal.Requirement {
	var (
		f                 finding
		switches, spoiled int
	)
	for wave := range a.course.Waves {
		month := a.switchedIn(wave)
		if month < 0 {
			continue
		}

		p := a.proofBefore(month, wave)
		switches++
		spoiled += p.spoiled

		label := a.course.Months[month]
		if p.best < cleanMonths {
			f.worst("unproven waves", float64(cleanMonths-p.best), "wave %d switched in %s with %d of %d clean periods",
				wave+1, label, p.best, cleanMonths)
		} else if between := month - p.end - 1; between > maxMonthsBetween {
			f.worst("old proofs", float64(between), "wave %d switched in %s on an old proof, which ended in %s",
				wave+1, label, a.course.Months[p.end])
		}
	}

	held := "no wave switched"
	if switches > 0 {
		held = fmt.Sprintf("each of %s that switched followed two consecutive closed months with no difference; "+
			"before that, %s had been spoiled", words.Count(switches, "wave"), words.Count(spoiled, "period"))
	}
	held += fmt.Sprintf("; reconciling found %s and %s",
		words.Count(a.course.DifferingRows(), "differing row"), words.Count(a.course.Causes().Late, "late one"))
	return f.judge("R3", "no table switches without two proven periods", held)
}
