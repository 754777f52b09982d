package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/scenarios"
)

var (
	everyTrigger = []string{
		"{kind: schedule}", "{kind: schedule, lookback: 2}", "{kind: event}", "{kind: event, quiet: 40d}",
		"{kind: readiness}", "{kind: readiness, poll: 7d, refire: true}",
		"{kind: readiness, until: watermark, timeout: 45d, on_timeout: run}", "{kind: sweep, every: 20d}",
	}
	everyMethod = []string{"period", "full", "incremental", "watermark", "log"}
	everyWrite  = []string{"merge", "delete-insert", "replace", "append"}
)

// discardsRows reports whether a write would replace the target with only the rows that changed.
func discardsRows(method, write string) bool {
	return write == "replace" && (method == "watermark" || method == "log")
}

// expectStagesAppliedOnce checks that the result is what the five stages give when they are applied once to the
// target, however many times and in whatever order the tasks ran.
func expectStagesAppliedOnce(t rapid.TB, result *scenarios.Result, target modelTable) {
	t.Helper()
	cells, consumption := target.summary()
	expect(t, "consumption", result.Rows.Consumption, consumption)
	expect(t, "presentation", result.Presentation, modelPresentation(cells))

	if damageOf(result) == (damage{}) {
		for region, deviation := range result.Deviation {
			expect(t, "deviation of a target with no damage, in "+region, deviation, 0)
		}
	}
}

func TestEveryTriggerMeetsEveryMethodAndWrite(t *testing.T) {
	t.Parallel()
	accidents := accidentsSetting(
		modelAccident{kind: "late_commit", first: 0, last: 1, period: 3},
		modelAccident{kind: "late", first: 2, last: 4, period: 6},
		modelAccident{kind: "correction", first: 4, last: 7, period: 9},
		modelAccident{kind: "delete", first: 10, last: 11, period: 10},
	)

	for _, trigger := range everyTrigger {
		for _, method := range everyMethod {
			for _, write := range everyWrite {
				t.Run(fmt.Sprint(trigger, " ", method, " ", write), func(t *testing.T) {
					set := []string{fewSubscribersSetting, accidents, "ingest.method=" + method, "write=" + write}
					if discardsRows(method, write) {
						_, err := scenarios.Load("olay", scenarios.Options{Triggers: []string{trigger}, Set: set})
						if err == nil || !strings.Contains(err.Error(), "brings only the rows that changed") {
							t.Fatalf("got %v, want a refusal with its reason", err)
						}
						return
					}

					result, target := simulateAndReadTarget(t, "olay", defaultSeed, trigger, set...)
					if len(target) == 0 {
						t.Fatal("nothing reached the target")
					}
					expectStagesAppliedOnce(t, result, target)
				})
			}
		}
	}
}

// Tasks may last months here, so that old runs finish after newer ones.
func TestTheSinkFollowsTheTargetThroughSlowAndFailingTasks(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		method := rapid.SampledFrom(everyMethod).Draw(t, "method")
		keepsRows := func(write string) bool { return !discardsRows(method, write) }
		write := rapid.SampledFrom(everyWrite).Filter(keepsRows).Draw(t, "write")
		set := []string{
			fewSubscribersSetting,
			accidentsSetting(drawAccidents(t)...),
			"ingest.method=" + method,
			"write=" + write,
			"overlap=" + drawOneOf(t, "overlap", "parallel", "queue", "merge", "drop"),
			fmt.Sprint("slots=", rapid.IntRange(0, 3).Draw(t, "slots")),
			"tasks.*.retries=1000",
			"tasks.*.retry_delay=" + drawOneOf(t, "retry delay", "0s", "9d"),
		}
		for _, task := range []string{"al", "ayikla", "tuketim", "ozet"} {
			set = append(set,
				"tasks."+task+".duration="+drawOneOf(t, "duration", "{median: 10d, p95: 120d}", "0s", "31d", "5m"),
				"tasks."+task+".fail="+drawOneOf(t, "fail", "0", "0.4"),
				"tasks."+task+".crash="+drawOneOf(t, "crash", "0", "0.5"))
		}
		seed := rapid.Int64().Draw(t, "seed")
		trigger := drawOneOf(t, "trigger", everyTrigger...)

		result, target := simulateAndReadTarget(t, "olay", seed, trigger, set...)

		expectStagesAppliedOnce(t, result, target)
		if result.Rows.Missing+result.Rows.Wrong > 0 && result.Tally.Missing+result.Tally.Stale == 0 {
			t.Errorf("the target has %+v, and the tally shows no period missing or stale", damageOf(result))
		}
	})
}
