// Package tune searches for the trigger that suits a source best.
package tune

import (
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Result is a recommendation, with what it rests on.
type Result struct {
	Recommended *Candidate
	// Front holds the candidates that no other beats on missing, stale, runs, looks and delay at once. The best come first.
	Front []*Candidate
	// Tried counts all the candidates.
	Tried int
	// Train and Holdout say in words which periods or seeds each part is.
	Train, Holdout string
	// Notes say what was left out, and Warnings why the recommendation may not hold.
	Notes, Warnings []string
	// Changes labels the periods from which the source has other habits.
	Changes []string
	// HoldoutFrom labels the first held-out period. It is empty where seeds are held out.
	HoldoutFrom string

	// Sentence says the recommendation in words, and Settings what to look for in each scheduler.
	Sentence string
	Settings []Setting
	// Scenario has the recommended trigger and every period, and Whole is its run.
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

// Setting is where a scheduler has the recommended trigger.
type Setting struct {
	Tool string `json:"tool"`
	Look string `json:"look_for"`
}
