package seeds

// This file says whether one scenario really differs from another.

// Verdict is what the seeds show of a difference.
type Verdict string

// The values of Verdict.
const (
	Better Verdict = "better"
	Worse  Verdict = "worse"
	// NoDifference is one that these seeds cannot tell from luck.
	NoDifference Verdict = "no_difference"
	// NotComparable is a delay that is shorter in the scenario that loses more periods, which add no delay.
	NotComparable Verdict = "not_comparable"
)

// Difference is how much more of a count a scenario has than its baseline, under the same seed.
type Difference struct {
	Name string
	// Before is the baseline's own mean, and After the scenario's.
	Before float64
	After  float64
	Mean   float64
	// Low and High are the 95% interval of Mean. They are infinite after a single seed.
	Low     float64
	High    float64
	Verdict Verdict
}

// comparedCounts has all of a tally but its periods. The most important comes first, and less is better.
var comparedCounts = []string{
	"missing", "unfinished", "late", "stale", "outdated", "skipped_ticks", "failed", "blocked",
	"delay_seconds", "finish_delay_seconds", "delay_periods",
	"runs", "empty", "partial", "duplicate", "redundant", "peak_runs", "looks", "absent",
}

// leftOutOf names, for each delay, the counts of the periods that it leaves out or cuts short.
var leftOutOf = map[string][]string{
	"delay_seconds":        {"missing"},
	"delay_periods":        {"missing"},
	"finish_delay_seconds": {"missing", "unfinished"},
}

// Differences has one for each count that differed under some seed. Both scenarios must have had the same seeds,
// and either both or neither must be migrations, which are compared by their requirements and missed mornings.
func Differences(baseline, other *Summary) []Difference {
	names := comparedCounts
	if baseline.Held != nil {
		names = []string{FailedRequirements, MissedNew, MissedOld}
	}

	var differences []Difference
	for _, name := range names {
		g := gapOf(name, baseline, other)
		lacksDeadline := name == "late" && baseline.HasDeadline != other.HasDeadline
		if !g.differs || lacksDeadline {
			continue
		}

		margin := g.margin(confidence95)
		differences = append(differences, Difference{
			Name:    name,
			Before:  baseline.total(name) / float64(baseline.Seeds),
			After:   other.total(name) / float64(other.Seeds),
			Mean:    g.mean,
			Low:     g.mean - margin,
			High:    g.mean + margin,
			Verdict: verdictOn(name, g, baseline, other),
		})
	}
	return differences
}

func verdictOn(name string, g gap, baseline, other *Summary) Verdict {
	if !g.isBeyondNoise(confidence95) {
		return NoDifference
	}

	for _, leftOut := range leftOutOf[name] {
		lost := gapOf(leftOut, baseline, other)
		if lost.isBeyondNoise(confidence95) && lost.mean*g.mean < 0 {
			return NotComparable
		}
	}

	if g.mean < 0 {
		return Better
	}
	return Worse
}
