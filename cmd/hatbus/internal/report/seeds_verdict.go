package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/text/words"
)

// SeedsVerdict says which scenario did best, or which tie, and how each migration fared.
func SeedsVerdict(all []*seeds.Summary) string {
	var sentences []string
	if pipelines := SweptPipelines(all); len(pipelines) > 0 {
		sentences = append(sentences, pipelinesVerdict(pipelines))
	}
	if migrations := SweptMigrations(all); len(migrations) > 0 {
		sentences = append(sentences, heldVerdict(migrations))
	}
	return strings.Join(sentences, " ")
}

// buildable returns the scenarios that may win. Hindsight never does, and a migration is judged by its promises.
func buildable(all []*seeds.Summary) []*seeds.Summary {
	return slices.DeleteFunc(SweptPipelines(all), func(s *seeds.Summary) bool { return s.Worst.Hindsight })
}

// BestScenarios returns the one that does best, or those that tie. It returns none if their periods differ,
// since a shorter calendar would win by having less to do.
func BestScenarios(all []*seeds.Summary) []*seeds.Summary {
	fair := buildable(all)
	if len(GroupsOf(WorstResults(fair), Span)) != 1 {
		return nil
	}
	return seeds.Best(fair)
}

func pipelinesVerdict(all []*seeds.Summary) string {
	best := BestScenarios(all)
	switch {
	case len(buildable(all)) == 0:
		return "Every one of these rests on hindsight, so none can be built."
	case len(best) == 0:
		return "These scenarios cover different periods, so none can be called best: give them the same --from and --to."
	case len(best) > 1:
		return tieVerdict(best)
	}

	winner := best[0]
	name := winner.Worst.Scenario
	switch {
	case len(all) == 1:
		return fmt.Sprintf("%s %s.", name, seedsOutcome(winner))
	case winner.Complete < winner.Seeds:
		return fmt.Sprintf("None is safe: %s misses least, and still %s.", name, seedsOutcome(winner))
	}
	return fmt.Sprintf("%s does best: it %s.", name, seedsOutcome(winner))
}

func tieVerdict(tied []*seeds.Summary) string {
	leader := tied[0]
	names := make([]string, len(tied))
	outcomes := make([]string, len(tied))
	equal := true
	for i, s := range tied {
		names[i] = s.Worst.Scenario
		outcomes[i] = fmt.Sprintf("%s %s.", names[i], seedsOutcome(s))
		equal = equal && s.Equals(leader)
	}

	opening := "It is a tie"
	if leader.Complete < leader.Seeds {
		opening = "None is safe, and it is a tie"
	}
	if equal {
		return fmt.Sprintf("%s: %s do equally well. Each %s.", opening, words.List(names, "and"), seedsOutcome(leader))
	}
	return fmt.Sprintf("%s: what sets %s apart is within the noise of %s, and more seeds may tell. %s",
		opening, words.List(names, "and"), words.Count(leader.Seeds, "seed"), strings.Join(outcomes, " "))
}

// seedsOutcome says how a scenario did, in words that follow its name.
func seedsOutcome(s *seeds.Summary) string {
	if s.Complete < s.Seeds {
		return fmt.Sprintf("misses data under %s of %s", Percent(1-s.CompleteShare()), words.Count(s.Seeds, "seed"))
	}

	text := fmt.Sprintf("misses nothing under any of %s, in %.1f runs on average",
		words.Count(s.Seeds, "seed"), s.Spread("runs").Stats().Mean)
	var left []string
	for _, state := range []string{"unfinished", "stale"} {
		if mean := s.Spread(state).Stats().Mean; mean >= 0.05 {
			left = append(left, strconv.FormatFloat(mean, 'f', 1, 64)+" periods left "+state)
		} else if mean > 0 {
			left = append(left, "a period left "+state+" now and then")
		}
	}
	if left != nil {
		text += ", with " + words.List(left, "and")
	}
	return text
}
