package tune

import (
	"math"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Result is a recommendation, with what it rests on.
type Result struct {
	// For is the tool whose triggers were tried.
	For         plan.Like
	Recommended *Candidate
	// Front holds the useful candidates that no other beats on every count. The best come first.
	Front []*Candidate
	// Tried counts all the candidates.
	Tried int
	// IsStrict is set if missed deadlines, partial runs and the peak of runs counted in the choice.
	IsStrict     bool
	HasDeadlines bool

	// Train and Holdout say in words which periods or seeds each part is.
	Train, Holdout string
	// TrainSeeds and HoldoutSeeds count the simulations that each tally of a candidate is the sum of.
	TrainSeeds, HoldoutSeeds int
	// TrainDelay and HoldoutDelay are those of the recommendation.
	TrainDelay, HoldoutDelay Delay
	// HoldoutFrom labels the first held-out period. It is empty where seeds are held out.
	HoldoutFrom string

	// Notes say what was left out, and what the counts do not show.
	Notes []string
	// Warnings say why the recommendation may not hold.
	Warnings []string
	// Changes labels the periods from which the source behaves differently.
	Changes []string

	// Sentence says the recommendation in words.
	Sentence string
	// Settings say what to look for in each scheduler.
	Settings []Setting
	// Snippet is the recommendation as code for its tool. Like Own, it is not given if that tool is hatbus.
	Snippet string
	Own     *Own
	// Scenario has the recommended trigger and every period, and Whole is its result.
	Scenario *scenarios.Scenario
	Whole    *scenarios.Result
}

// Candidate is a trigger, or a pair of them, with how it did. Over several seeds, its tallies are sums.
type Candidate struct {
	Triggers []plan.Trigger
	// Flag is the triggers as --trigger takes them.
	Flag           string
	Train, Holdout sink.Tally
}

// Misses reports whether the candidate missed a period in either part.
func (c *Candidate) Misses() bool {
	return c.Train.Missing > 0 || c.Holdout.Missing > 0
}

// Delay describes the delays of the periods that became whole. Unlike their mean, a few late periods do not move it.
type Delay struct {
	Median, P95 calendar.Span
}

// Setting is where a scheduler has the recommended trigger.
type Setting struct {
	Tool string `json:"tool"`
	Look string `json:"look_for"`
}

// PerSeed writes a sum over seeds as the count for one. It never rounds a count to nothing.
func PerSeed(sum int64, seeds int) string {
	mean := float64(sum) / float64(seeds)
	switch {
	case mean == 0:
		return "0"
	case mean < 0.005:
		return "<0.01"
	case mean < 1:
		return strconv.FormatFloat(math.Round(mean*100)/100, 'f', -1, 64)
	}
	return strconv.FormatFloat(math.Round(mean*10)/10, 'f', -1, 64)
}
