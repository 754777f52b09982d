package main

import (
	"strings"
	"testing"

	"github.com/hatbus/hatbus/sink"
)

// failOnAnswer returns the message of --fail-on for one scenario that had these tallies under the seeds from 1 on.
func failOnAnswer(flag string, tallies ...sink.Tally) string {
	f := failOn{typed: strings.Split(flag, ",")}
	err := f.check()
	if err == nil {
		for i, tally := range tallies {
			f.note("x", int64(i+1), &sink.Counts{Tally: tally})
		}
		err = f.verdict()
	}

	if err == nil {
		return ""
	}
	return strings.TrimPrefix(err.Error(), "--fail-on: ")
}

func TestBounds(t *testing.T) {
	tally := sink.Tally{Periods: 110, Runs: 400, Empty: 1, Late: 7}
	tally.Absent = 10

	wants := map[string]string{
		"late":          "x has late 7",
		"late,LATE":     "x has late 7",
		"late>7":        "",
		"late>=7":       "x has late 7, which is at least 7",
		" Late > 6.5 ":  "x has late 7, which is above 6.5",
		"runs>400":      "",
		"late>7%":       "",
		"late >= 7 %":   "x has late 7% (7 of 100 periods with data), which is at least 7%",
		"late>6.99%":    "x has late 7% (7 of 100 periods with data), which is above 6.99%",
		"empty>.25%":    "",
		"empty>0.2%":    "x has empty 0.3% (1 of 400 runs), which is above 0.2%",
		"absent>9.09%":  "x has absent 9.1% (10 of 110 periods), which is above 9.09%",
		"missing>0%":    "",
		"late>9,late>1": "x has late 7, which is above 1",
	}
	for flag, want := range wants {
		if got := failOnAnswer(flag, tally); got != want {
			t.Errorf("%q: got %q, want %q", flag, got, want)
		}
	}
}

func TestAFigureIsNeverRoundedBackWithinItsBound(t *testing.T) {
	got := failOnAnswer("late>1%", sink.Tally{Periods: 9999, Late: 100})
	wantWords(t, got, "late 1.0001% ")
}

func TestBoundsThatAreRefused(t *testing.T) {
	wants := map[string]string{
		"late<1":        "is no bound",
		"late=0":        "is no bound",
		"late≥1":        "is no bound",
		"late>":         "is no bound",
		"late>-1":       "is no bound",
		"late>1e3":      "is no bound",
		"late>NaN":      "is no bound",
		"late>1%%":      "is no bound",
		"late>1,5%":     `there is no count "5%"`,
		">1":            `there is no count ""`,
		"lat>1%":        `did you mean "late"`,
		"late>=0":       "would always fail",
		"late>100%":     "could never fail",
		"runs>5%":       "runs is no part of a whole",
		"peak_runs>50%": "peak_runs is no part of a whole",
	}
	for flag, want := range wants {
		if got := failOnAnswer(flag); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q in it", flag, got, want)
		}
	}
}

func TestUnderSeedsANumberIsForEachAndAPercentageForAll(t *testing.T) {
	tallies := []sink.Tally{{Periods: 100}, {Periods: 100, Late: 3}, {Periods: 100}}

	wants := map[string]string{
		"late":      "x has late 3",
		"late>2":    "x has late 3 under seed 2, which is above 2",
		"late>1%":   "",
		"late>0.9%": "x has late 1% (3 of 300 periods with data over 3 seeds), which is above 0.9%",
	}
	for flag, want := range wants {
		if got := failOnAnswer(flag, tallies...); got != want {
			t.Errorf("%q: got %q, want %q", flag, got, want)
		}
	}
}
