package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// criterion is something of which less is better.
type criterion struct {
	value func(report.Result) int64
	// phrase follows the scenario's name.
	phrase func(report.Result) string
	// alarm is the tone of a winner that has any. It is plain for a mere cost.
	alarm report.Tone
}

// criteria are in order: each decides only between results that are equal in all before it.
// So a delay never counts for a trigger that misses more.
var criteria = []criterion{
	counted("misses %s", "period", report.Bad, func(r report.Result) int64 { return r.Tally.Missing }),
	counted("leaves %s unfinished", "period", report.Bad, func(r report.Result) int64 { return r.Tally.Unfinished }),
	counted("leaves %s amiss", "row", report.Bad, damagedRows),
	counted("leaves %s stale", "period", report.Wary, func(r report.Result) int64 { return r.Tally.Stale }),
	counted("needs %s", "run", report.Plain, func(r report.Result) int64 { return r.Tally.Runs }),
	counted("moves %s", "row", report.Plain, movedRows),
	{func(r report.Result) int64 { return int64(delayOf(r)) }, func(r report.Result) string { return "has a mean delay of " + delayOf(r).String() }, report.Plain},
	counted("takes %s", "look", report.Plain, func(r report.Result) int64 { return r.Tally.Looks }),
}

func counted(format, noun string, alarm report.Tone, value func(report.Result) int64) criterion {
	return criterion{value, func(r report.Result) string {
		if value(r) == 0 {
			return fmt.Sprintf(format, "no "+noun)
		}
		return fmt.Sprintf(format, words.Count(value(r), noun))
	}, alarm}
}

func delayOf(r report.Result) calendar.Span { return report.MeanDelay(&r.Tally, r.Tally.DelaySeconds) }

func damagedRows(r report.Result) int64 {
	if r.Rows == nil {
		return 0
	}
	return int64(r.Rows.Missing + r.Rows.Wrong + r.Rows.Extra)
}

func movedRows(r report.Result) int64 {
	if r.Rows == nil {
		return 0
	}
	return int64(r.Rows.Moved)
}

// deciding returns the index of the first criterion in which two results differ, or len(criteria).
func deciding(a, b report.Result) (i int) {
	for i < len(criteria) && criteria[i].value(a) == criteria[i].value(b) {
		i++
	}
	return i
}

// comparisonVerdict says which results did best, and what sets them apart from the next. Hindsight takes no part.
func comparisonVerdict(results []report.Result) (sentence string, t report.Tone, winners []report.Result) {
	ranked := slices.DeleteFunc(slices.Clone(results), func(r report.Result) bool { return r.Hindsight })
	if len(ranked) == 0 {
		return "None of these can be built: each was told with hindsight which chunk is the last.", report.Wary, nil
	}
	slices.SortStableFunc(ranked, func(a, b report.Result) int {
		if i := deciding(a, b); i < len(criteria) {
			return cmp.Compare(criteria[i].value(a), criteria[i].value(b))
		}
		return 0
	})
	best := ranked[0]
	winners = slices.DeleteFunc(slices.Clone(ranked), func(r report.Result) bool { return deciding(r, best) < len(criteria) })

	// The winner's worst fault is said, whether or not it decided anything.
	fault := slices.IndexFunc(criteria, func(c criterion) bool { return c.alarm != report.Plain && c.value(best) > 0 })
	state, t := "misses nothing", report.Good
	if fault >= 0 {
		state, t = "still "+criteria[fault].phrase(best), criteria[fault].alarm
	}
	switch {
	case len(ranked) == 1:
		return fmt.Sprintf("Only %s needs no hindsight: it %s.", best.Scenario, state), t, nil
	case len(winners) == len(ranked):
		return fmt.Sprintf("%s did equally well: each %s.", nameList(winners), state), t, nil
	}

	next := ranked[len(winners)]
	i := deciding(best, next)
	rival := fmt.Sprintf(" where %s %s", next.Scenario, criteria[i].phrase(next))
	var why string
	switch {
	case i == max(fault, 0):
		why = state + "," + rival
	case fault < 0:
		why = state + ", and " + criteria[i].phrase(best) + rival
	default:
		why = criteria[i].phrase(best) + rival + ", but " + state
	}
	return nameList(winners) + " did best: " + words.Pick(len(winners), "it ", "each ") + why + priceInDelay(best, ranked) + ".", t, winners
}

// priceInDelay names a result that is as right as the best and sooner, if there is one.
func priceInDelay(best report.Result, ranked []report.Result) string {
	soonest := best
	for _, r := range ranked {
		if i := deciding(r, best); i < len(criteria) && criteria[i].alarm == report.Plain && r.Tally.Missing == 0 && delayOf(r) < delayOf(soonest) {
			soonest = r
		}
	}
	if soonest == best {
		return ""
	}
	return fmt.Sprintf("; %s is sooner, with a mean delay of %s against %s", soonest.Scenario, delayOf(soonest), delayOf(best))
}
