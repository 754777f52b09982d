package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/text/words"
)

// SeedsVerdict says which scenario did best over many seeds, or which tie, and how each migration fared.
func SeedsVerdict(summaries []*seeds.Summary) string {
	pipelines, migrations := SplitSummaries(summaries)

	var sentences []string
	if len(pipelines) > 0 {
		sentences = append(sentences, pipelinesVerdict(pipelines))
	}
	for _, s := range migrations {
		sentences = append(sentences, heldVerdict(s))
	}
	return strings.Join(sentences, " ")
}

// contenders returns the scenarios that may win. Hindsight never does, and a migration is judged by its promises.
func contenders(summaries []*seeds.Summary) []*seeds.Summary {
	return Filter(summaries, func(s *seeds.Summary) bool { return !IsMigration(s.Worst) && !s.Worst.Hindsight })
}

// BestScenarios returns the one that does best, or those that tie. It returns none if their periods differ,
// since a shorter calendar would win by having less to do.
func BestScenarios(summaries []*seeds.Summary) []*seeds.Summary {
	eligible := contenders(summaries)
	if !SameCalendar(WorstResults(eligible)) {
		return nil
	}
	return seeds.Best(eligible)
}

func pipelinesVerdict(pipelines []*seeds.Summary) string {
	best := BestScenarios(pipelines)
	switch {
	case len(contenders(pipelines)) == 0:
		return "Every one of these rests on hindsight, so none can be built."
	case len(best) == 0:
		return "These scenarios cover different periods, so none can be called best: " +
			"give them the same --from and --to."
	case len(best) > 1:
		return tieVerdict(best, seeds.RankingOf(contenders(pipelines))) + tieCaveat(best)
	}

	winner := best[0]
	name := winner.Worst.Scenario
	switch {
	case len(pipelines) == 1:
		return fmt.Sprintf("%s %s.", name, seedsOutcome(winner))
	case !winner.AlwaysComplete() && winner.HasDeadline:
		return fmt.Sprintf("None is safe: %s does best, and still %s.", name, seedsOutcome(winner))
	case !winner.AlwaysComplete():
		return fmt.Sprintf("None is safe: %s misses least, and still %s.", name, seedsOutcome(winner))
	}
	return fmt.Sprintf("%s does best: it %s.", name, seedsOutcome(winner))
}

func tieVerdict(tied []*seeds.Summary, ranking seeds.Ranking) string {
	leader := tied[0]

	var names, outcomes []string
	equal := true
	for _, s := range tied {
		names = append(names, s.Worst.Scenario)
		outcomes = append(outcomes, fmt.Sprintf("%s %s.", s.Worst.Scenario, seedsOutcome(s)))
		equal = equal && ranking.Equal(s, leader)
	}

	opening := "It is a tie"
	if !leader.AlwaysComplete() {
		opening = "None is safe, and it is a tie"
	}

	if equal {
		return fmt.Sprintf("%s: %s do equally well. Each %s.", opening, words.List(names, "and"), seedsOutcome(leader))
	}
	return fmt.Sprintf("%s: what sets %s apart is within the noise of %s, and more seeds may tell. %s",
		opening, words.List(names, "and"), words.Count(leader.Seeds, "seed"), strings.Join(outcomes, " "))
}

// tieCaveat keeps a tie from being taken for no difference. The ranking has a stricter test, and fewer counts.
func tieCaveat(tied []*seeds.Summary) string {
	isShown := func(d seeds.Difference) bool { return d.Verdict != seeds.NoDifference }
	for _, s := range tied[1:] {
		if slices.ContainsFunc(seeds.Differences(tied[0], s), isShown) {
			return " Count by count, they still differ."
		}
	}
	return ""
}

// seedsOutcome says how a scenario did, in words that follow its name.
func seedsOutcome(s *seeds.Summary) string {
	seedCount := words.Count(s.Seeds, "seed")
	if !s.AlwaysComplete() {
		text := fmt.Sprintf("misses data under %s of %s", Percent(1-s.CompleteShare()), seedCount)
		if s.HasDeadline {
			text += ", with " + lateText(s)
		}
		return text
	}

	var leftovers []string
	for _, state := range []string{"unfinished", "stale", "outdated"} {
		mean := s.Spread(state).Stats().Mean
		switch {
		case mean >= 0.05:
			leftovers = append(leftovers, fmt.Sprintf("%.1f periods left %s", mean, state))
		case mean > 0:
			leftovers = append(leftovers, "a period left "+state+" now and then")
		}
	}

	if s.HasDeadline {
		leftovers = append(leftovers, lateText(s))
	}

	runs := s.Spread("runs").Stats().Mean
	text := fmt.Sprintf("misses nothing under any of %s, in %.1f runs on average", seedCount, runs)
	if len(leftovers) > 0 {
		text += ", with " + words.List(leftovers, "and")
	}
	return text
}

func lateText(s *seeds.Summary) string {
	if s.LateShare() == 0 {
		return "no period late"
	}
	return Percent(s.LateShare()) + " of the periods late"
}

// heldVerdict says how many mornings a migration misses, and under how many seeds each requirement fails.
func heldVerdict(s *seeds.Summary) string {
	const format = "With %s the stores miss %.1f mornings on the old platform and %.1f on the new, on average."
	text := fmt.Sprintf(format, s.Worst.Scenario, s.MissedOld.Stats().Mean, s.MissedNew.Stats().Mean)

	var failures []string
	for _, requirement := range s.Worst.Migration.Requirements {
		if failed := s.Seeds - s.Held[requirement.ID]; failed > 0 {
			failures = append(failures, requirement.ID+" under "+words.Number(failed))
		}
	}

	seedCount := words.Count(s.Seeds, "seed")
	if len(failures) == 0 {
		text += fmt.Sprintf(" It keeps every promise under each of %s.", seedCount)
	} else {
		text += fmt.Sprintf(" It fails %s of %s.", words.List(failures, "and"), seedCount)
	}
	return text + assumptionCaveat(s.Worst)
}
