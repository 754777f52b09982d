package seeds

import "slices"

// Ranking names the counts that scenarios are ranked by. The most important comes first, and less is better.
type Ranking []string

// RankingOf ranks by late periods and by the time to finish only if every scenario has a deadline,
// since one that has none would win by that alone.
func RankingOf(all []*Summary) Ranking {
	haveDeadlines := !slices.ContainsFunc(all, func(s *Summary) bool { return !s.HasDeadline })

	ranking := Ranking{"missing", "unfinished"}
	if haveDeadlines {
		ranking = append(ranking, "late")
	}
	ranking = append(ranking, "stale")
	if slices.ContainsFunc(all, func(s *Summary) bool { return s.NoRepeats }) {
		ranking = append(ranking, "outdated")
	}
	ranking = append(ranking, "runs", "delay_seconds")
	if haveDeadlines {
		ranking = append(ranking, "finish_delay_seconds")
	}
	return ranking
}

// Best returns the scenario that leads by RankingOf. After it come all that the seeds cannot show to be worse.
// All must have had the same seeds.
func Best(all []*Summary) []*Summary {
	ranking := RankingOf(all)
	leader := slices.MinFunc(all, func(a, b *Summary) int {
		return slices.Compare(ranking.totals(a), ranking.totals(b))
	})

	best := []*Summary{leader}
	for _, other := range all {
		if other != leader && !ranking.surelyBeats(leader, other) {
			best = append(best, other)
		}
	}
	return best
}

func (r Ranking) totals(s *Summary) []float64 {
	totals := make([]float64, len(r))
	for i, name := range r {
		totals[i] = s.total(name)
	}
	return totals
}

// Equal reports whether two scenarios had the same counts under every seed, as far as they are ranked by them.
func (r Ranking) Equal(a, b *Summary) bool {
	return !slices.ContainsFunc(r, func(name string) bool { return gapOf(name, a, b).differs })
}

// surelyBeats goes by the first count whose difference is beyond the noise. The level of each test is 1%, so that the
// counts together err about one time in twenty.
func (r Ranking) surelyBeats(leader, other *Summary) bool {
	for _, name := range r {
		if g := gapOf(name, leader, other); g.isBeyondNoise(confidence99) {
			return g.mean > 0
		}
	}
	return false
}
