package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/scenarios"
)

const replayDays = 4

func replayDay(day int) time.Time { return time.Date(2026, 3, 1+day, 0, 0, 0, 0, time.UTC) }

// drawHistory puts its lines on a grid of six hours, so that many share an
// instant with one another or with a due time.
func drawHistory(t *rapid.T) []modelLine {
	objects := []string{"", "a", "b", "c"}
	if rapid.Bool().Draw(t, "markers") {
		objects = append(objects, modelMarker)
	}
	declared := make([]int, replayDays)
	if rapid.Bool().Draw(t, "declares") {
		declared = rapid.SliceOfN(rapid.IntRange(1, 3), replayDays, replayDays).Draw(t, "declared")
	}

	anyLine := rapid.Custom(func(t *rapid.T) modelLine {
		line := modelLine{
			period: rapid.IntRange(0, replayDays-1).Draw(t, "day"),
			object: rapid.SampledFrom(objects).Draw(t, "object"),
			bytes:  rapid.IntRange(0, 2).Draw(t, "bytes"),
		}
		quarters := rapid.IntRange(0, 14).Draw(t, "quarters of a day")
		line.at = replayDay(line.period).Add(6 * time.Hour * time.Duration(quarters))
		if line.object != modelMarker {
			line.declared = declared[line.period]
		}
		return line
	})

	atLeast := rapid.IntRange(1, 16).Draw(t, "at least")
	return rapid.SliceOfN(anyLine, atLeast, 24).Draw(t, "lines")
}

func historyText(lines []modelLine) string {
	var text strings.Builder
	text.WriteString("period,arrived_at,object,bytes,chunks\n")
	for _, line := range lines {
		declared := ""
		if line.declared > 0 {
			declared = fmt.Sprint(line.declared)
		}
		period := replayDay(line.period).Format(time.DateOnly)
		arrivedAt := line.at.Format(time.RFC3339)
		fmt.Fprintf(&text, "%s,%s,%s,%d,%s\n", period, arrivedAt, line.object, line.bytes, declared)
	}
	return text.String()
}

func replay(t rapid.TB, name, history, due string) *scenarios.Result {
	t.Helper()
	return simulateWith(t, name, scenarios.Options{
		Arrivals: "-", Stdin: strings.NewReader(history), Due: due, Every: "day",
		From: replayDay(0).Format(time.DateOnly), To: replayDay(replayDays - 1).Format(time.DateOnly),
	})
}

func TestRecordedHistoriesMatchTheModel(t *testing.T) {
	t.Parallel()
	// dues says how long after a day's start each due time is.
	dues := map[string]time.Duration{
		"":          24 * time.Hour,
		"18:00":     18 * time.Hour,
		"+1d 06:00": 30 * time.Hour,
		"-1d 12:00": -12 * time.Hour,
	}

	rapid.Check(t, func(t *rapid.T) {
		lines := drawHistory(t)
		due := drawOneOf(t, "due", "", "18:00", "+1d 06:00", "-1d 12:00")
		dueOf := func(day int) time.Time { return replayDay(day).Add(dues[due]) }
		t.Logf("history:\n%s", historyText(lines))

		for _, name := range []string{"zaman", "zaman_pencere", "olay", "hazirlik"} {
			want, hindsight := modelReplay(name, lines, replayDays, dueOf)

			// The one task takes no time and cannot fail, and nothing polls.
			want["finish_delay_seconds"] = want["delay_seconds"]
			for _, count := range []string{"failed", "blocked", "unfinished", "looks"} {
				want[count] = 0
			}

			result := replay(t, name, historyText(lines), due)
			expect(t, name+": tally", modelCountsOf(result), want)
			expect(t, name+": hindsight", result.Hindsight, hindsight)
		}
	})
}

func TestTheOrderOfLinesHasNoEffect(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		lines := drawHistory(t)
		shuffled := rapid.Permutation(slices.Clone(lines)).Draw(t, "shuffled")
		expect(t, "result", replay(t, "olay", historyText(shuffled), ""), replay(t, "olay", historyText(lines), ""))
	})
}
