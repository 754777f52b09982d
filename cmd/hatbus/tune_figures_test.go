package main

// The tuner never misleads: it shows what a recommendation costs besides its mean delay, for one history, says when the
// source has changed, and offers no candidate that nobody would choose.

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

type tunedCandidate struct {
	Triggers     []struct{ Offset, Timeout, Quiet calendar.Span }
	Train        map[string]float64
	TrainMean    map[string]float64             `json:"train_mean"`
	TrainDelay   struct{ Mean, P50, P95 int64 } `json:"train_delay_seconds"`
	HoldoutDelay struct{ Mean, P50, P95 int64 } `json:"holdout_delay_seconds"`
}

type tunedResult struct {
	Recommended tunedCandidate
	Front       []tunedCandidate
	Warnings    []string
	TrainSeeds  float64 `json:"train_seeds"`
}

// dailyHistory writes a history from 1 January 2026. lateness gives how long after its end each file of a day comes.
func dailyHistory(t *testing.T, days int, lateness func(day int) []time.Duration) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("period,arrived_at\n")
	for day := range days {
		start := time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)
		for _, late := range lateness(day) {
			arrived := start.AddDate(0, 0, 1).Add(late)
			fmt.Fprintf(&text, "%s,%s\n", start.Format(time.DateOnly), arrived.Format(time.RFC3339))
		}
	}
	return writeFile(t, "history.csv", text.String())
}

// tuneBothWays returns the result as JSON, and as a terminal shows it but with single spaces for all white space.
func tuneBothWays(t *testing.T, args ...string) (result tunedResult, text string) {
	t.Helper()
	args = append([]string{"tune", "--in-memory"}, args...)
	text = strings.Join(strings.Fields(start(t, "hatbus", args...).exits(0)), " ")

	output := start(t, "hatbus", append(args, "--format", "json")...).exits(0)
	_, afterNotes, _ := strings.Cut(output, "{\n")
	if err := json.Unmarshal([]byte("{"+afterNotes), &result); err != nil {
		t.Fatal(err)
	}
	return result, text
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in: %s", phrase, text)
		}
	}
}

func TestTuneWarnsOfANewCadence(t *testing.T) {
	t.Parallel()
	history := dailyHistory(t, 211, func(day int) []time.Duration {
		if day > 140 && day%7 != 0 {
			return nil
		}
		return []time.Duration{-time.Hour}
	})

	result, text := tuneBothWays(t, "--arrivals", history)
	for _, shown := range []string{text, strings.Join(result.Warnings, " ")} {
		wantPhrases(t, shown, "on 2026-05-28: its cadence went from a delivery every day to one every 7 days",
			"--from 2026-05-28 --every week", "9 of 62 held-out periods have data, against 141 of the 142")
	}

	// The advice works.
	weekly, _ := tuneBothWays(t, "--arrivals", history, "--from", "2026-05-28", "--every", "week")
	if tally := weekly.Recommended.Train; tally["absent"] != 0 || tally["periods"] < 6 {
		t.Errorf("by the week, the fitted part is %v", tally)
	}
}

func TestTuneIsNotMisledByABackfill(t *testing.T) {
	t.Parallel()
	// Two days come 70 days late, every tenth comes two hours late, and the others one hour.
	history := dailyHistory(t, 100, func(day int) []time.Duration {
		switch {
		case day == 3 || day == 4:
			return []time.Duration{70 * 24 * time.Hour}
		case day%10 == 9:
			return []time.Duration{2 * time.Hour}
		}
		return []time.Duration{time.Hour}
	})

	result, text := tuneBothWays(t, "--arrivals", history)
	delay := result.Recommended.TrainDelay
	if delay.P50 != 3600 || delay.P95 != 7200 || delay.Mean < 2*86400 || result.Recommended.HoldoutDelay.P50 != 3600 {
		t.Errorf("the delays are %+v and %+v", delay, result.Recommended.HoldoutDelay)
	}
	wantPhrases(t, text, "mean delay median delay p95 delay", " 2d2h 1h 2h held out", "2 make up 96% of the delay")

	for _, c := range result.Front {
		for _, trigger := range c.Triggers {
			if max(trigger.Offset, trigger.Timeout, trigger.Quiet) > 4*calendar.Day {
				t.Errorf("a candidate holds every period back for the sake of two: %+v", c.Triggers)
			}
		}
		if c.Train["missing"] > 2 {
			t.Errorf("a candidate is quick only because it misses %v periods: %+v", c.Train["missing"], c.Triggers)
		}
	}
}

func TestTuneShowsPartialRuns(t *testing.T) {
	t.Parallel()
	history := dailyHistory(t, 41, func(int) []time.Duration { return []time.Duration{0, 10 * time.Hour} })

	_, text := tuneBothWays(t, "--arrivals", history, "--allow", "event")
	wantPhrases(t, text, "41 of 82 runs are partial", "missing stale runs partial looks", "fitted 0 0 56 28 0 10h")
}

func TestTuneCountsForOneHistory(t *testing.T) {
	t.Parallel()
	history := dailyHistory(t, 41, func(int) []time.Duration { return []time.Duration{time.Hour} })

	const lossy = "sources.notifications.lost=0.25"
	result, text := tuneBothWays(t, "--arrivals", history, "--allow", "event", "--set", lossy)
	best := result.Recommended
	if result.TrainSeeds < 2 || best.TrainMean["periods"] != 28 || best.Train["periods"] != 28*result.TrainSeeds {
		t.Errorf("over %v seeds, the means are %v and the sums %v", result.TrainSeeds, best.TrainMean, best.Train)
	}

	// About a quarter of the 28 periods lose their one notification.
	patterns := []string{
		`fitted [6-8](\.\d)? 0 2[0-2](\.\d)? `,
		`still misses [6-8](\.\d)? of 28 periods on average`,
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %s in: %s", pattern, text)
		}
	}
	wantPhrases(t, strings.Join(result.Warnings, " "), "The counts are for one history")
}
