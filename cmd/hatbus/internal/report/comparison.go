package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// criterion is something that results are ranked by, and of which less is better.
type criterion struct {
	value func(*scenarios.Result) int64
	// describe puts a value into words that follow a scenario's name.
	describe func(value int64) string
	// alarm is the tone of a winner whose value is above zero. It is Plain for a mere cost.
	alarm Tone
	// needsDeadline is set if it ranks only results that all have one, since one without would win by that alone.
	needsDeadline bool
}

func (c criterion) phrase(r *scenarios.Result) string {
	return c.describe(c.value(r))
}

// criteria are in order: each decides only between results that are equal in all before it.
// So a short delay never counts for a trigger that misses more.
var criteria = []criterion{
	{
		value:    func(r *scenarios.Result) int64 { return r.Tally.Missing },
		describe: counting("misses %s", "period"),
		alarm:    Bad,
	},
	{
		value:    func(r *scenarios.Result) int64 { return r.Tally.Unfinished },
		describe: counting("leaves %s unfinished", "period"),
		alarm:    Bad,
	},
	{
		value:    DamagedRows,
		describe: counting("leaves %s damaged", "row"),
		alarm:    Bad,
	},
	{
		value:         func(r *scenarios.Result) int64 { return r.Tally.Late },
		describe:      counting("is late in %s", "period"),
		alarm:         Bad,
		needsDeadline: true,
	},
	{
		value:    func(r *scenarios.Result) int64 { return r.Tally.Stale },
		describe: counting("leaves %s stale", "period"),
		alarm:    Wary,
	},
	{
		value:    func(r *scenarios.Result) int64 { return r.Tally.Outdated },
		describe: counting("leaves %s outdated", "period"),
		alarm:    Wary,
	},
	{
		value:    func(r *scenarios.Result) int64 { return r.Tally.Runs },
		describe: counting("needs %s", "run"),
	},
	{
		value:    movedRows,
		describe: counting("moves %s", "row"),
	},
	{
		value:    func(r *scenarios.Result) int64 { return int64(meanDelayOf(r)) },
		describe: func(delay int64) string { return "has a mean delay of " + calendar.Span(delay).String() },
	},
	{
		value: func(r *scenarios.Result) int64 {
			return int64(MeanDelay(&r.Tally, r.Tally.FinishDelaySeconds))
		},
		describe:      func(delay int64) string { return "takes " + calendar.Span(delay).String() + " to finish" },
		needsDeadline: true,
	},
	{
		value:    func(r *scenarios.Result) int64 { return r.Tally.Looks },
		describe: counting("takes %s", "look"),
	},
}

// counting returns a function that puts a count such as "2 periods" or "no period" into a format.
func counting(format, noun string) func(int64) string {
	return func(count int64) string {
		if count == 0 {
			return fmt.Sprintf(format, "no "+noun)
		}
		return fmt.Sprintf(format, words.Count(count, noun))
	}
}

func meanDelayOf(r *scenarios.Result) calendar.Span {
	return MeanDelay(&r.Tally, r.Tally.DelaySeconds)
}

func movedRows(r *scenarios.Result) int64 {
	if !HasRows(r) {
		return 0
	}
	return int64(r.Rows.Moved)
}

// ranking is how some results are ranked.
type ranking struct {
	allHaveDeadlines bool
}

func (k ranking) uses(c *criterion) bool {
	return k.allHaveDeadlines || !c.needsDeadline
}

// deciding returns the first criterion in which two results differ, or nil if they tie.
func (k ranking) deciding(a, b *scenarios.Result) *criterion {
	for i := range criteria {
		if k.uses(&criteria[i]) && criteria[i].value(a) != criteria[i].value(b) {
			return &criteria[i]
		}
	}
	return nil
}

// worstFault returns the first criterion that is bad news for a result, or nil if there is none.
func (k ranking) worstFault(r *scenarios.Result) *criterion {
	for i := range criteria {
		if k.uses(&criteria[i]) && criteria[i].alarm != Plain && criteria[i].value(r) > 0 {
			return &criteria[i]
		}
	}
	return nil
}

func (k ranking) compare(a, b *scenarios.Result) int {
	decider := k.deciding(a, b)
	if decider == nil {
		return 0
	}
	return cmp.Compare(decider.value(a), decider.value(b))
}

// ComparisonVerdict says which results did best, and what sets them apart from the next. A result that rests on
// hindsight takes no part. There are no winners unless some result did worse.
func ComparisonVerdict(results []*scenarios.Result) (sentence string, tone Tone, winners []*scenarios.Result) {
	sentence, tone, winners = rank(results)

	isLate := func(r *scenarios.Result) bool { return r.Tally.Late > 0 }
	if late := Filter(results, isLate); len(late) > 0 && len(Filter(results, HasDeadline)) < len(results) {
		sentence += fmt.Sprintf(" %s missed deadlines, which is not ranked, since not all have one.", Labels(late))
		tone = max(tone, Wary)
	}
	return sentence, tone, winners
}

func rank(results []*scenarios.Result) (sentence string, tone Tone, winners []*scenarios.Result) {
	ranked := Filter(results, func(r *scenarios.Result) bool { return !r.Hindsight })
	if len(ranked) == 0 {
		return "None of these can be built: each was told with hindsight which chunk is the last.", Wary, nil
	}

	k := ranking{allHaveDeadlines: len(Filter(ranked, HasDeadline)) == len(ranked)}
	slices.SortStableFunc(ranked, k.compare)
	best := ranked[0]
	winners = Filter(ranked, func(r *scenarios.Result) bool { return k.deciding(r, best) == nil })

	// The winner's worst fault is told, whether or not it decided anything.
	state := "misses nothing"
	tone = Good
	if fault := k.worstFault(best); fault != nil {
		state = "still " + fault.phrase(best)
		tone = fault.alarm
	}

	switch {
	case len(ranked) == 1:
		return fmt.Sprintf("Only %s needs no hindsight: it %s.", best.Scenario, state), tone, nil
	case len(winners) == len(ranked):
		return fmt.Sprintf("%s did equally well: each %s.", Labels(winners), state), tone, nil
	}

	pronoun := words.Pick(len(winners), "it", "each")
	reason := k.whyBest(best, ranked[len(winners)], state)
	sentence = fmt.Sprintf("%s did best: %s %s%s.", Labels(winners), pronoun, reason, k.soonerRival(best, ranked))
	return sentence, tone, winners
}

// whyBest joins the winner's state with what sets it apart from the runner-up.
func (k ranking) whyBest(best, runnerUp *scenarios.Result, state string) string {
	decider := k.deciding(best, runnerUp)
	fault := k.worstFault(best)
	contrast := fmt.Sprintf("where %s %s", runnerUp.Scenario, decider.phrase(runnerUp))

	// The state tells of the winner's fault or, if it has none, of missing periods.
	toldByState := cmp.Or(fault, &criteria[0])
	switch {
	case decider == toldByState:
		return fmt.Sprintf("%s, %s", state, contrast)
	case fault == nil:
		return fmt.Sprintf("%s, and %s %s", state, decider.phrase(best), contrast)
	}
	return fmt.Sprintf("%s %s, but %s", decider.phrase(best), contrast, state)
}

// soonerRival is a clause that names a result that is as correct as the best and has less delay, or is empty.
func (k ranking) soonerRival(best *scenarios.Result, ranked []*scenarios.Result) string {
	soonest := best
	for _, r := range ranked {
		decider := k.deciding(r, best)
		lostOnCost := decider != nil && decider.alarm == Plain
		if lostOnCost && r.Tally.Missing == 0 && meanDelayOf(r) < meanDelayOf(soonest) {
			soonest = r
		}
	}

	if soonest == best {
		return ""
	}
	return fmt.Sprintf("; %s is sooner, with a mean delay of %s against %s",
		soonest.Scenario, meanDelayOf(soonest), meanDelayOf(best))
}
