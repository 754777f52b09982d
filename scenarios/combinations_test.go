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

// expectStagesAppliedOnce holds the sink to the five stages applied once to the
// target, however many times and in whatever order its tasks ran.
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
		modelAccident{"late_commit", 0, 1, 3}, modelAccident{"late", 2, 4, 6},
		modelAccident{"correction", 4, 7, 9}, modelAccident{"delete", 10, 11, 10})
	for _, trigger := range everyTrigger {
		for _, method := range everyMethod {
			for _, write := range everyWrite {
				t.Run(fmt.Sprint(trigger, " ", method, " ", write), func(t *testing.T) {
					set := []string{"sources.sayac.meters.subscribers=12", accidents, "ingest.method=" + method, "write=" + write}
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
		write := rapid.SampledFrom(everyWrite).Filter(func(write string) bool { return !discardsRows(method, write) }).Draw(t, "write")
		set := []string{
			"sources.sayac.meters.subscribers=12", accidentsSetting(drawAccidents(t)...), "ingest.method=" + method, "write=" + write,
			"overlap=" + rapid.SampledFrom([]string{"parallel", "queue", "merge", "drop"}).Draw(t, "overlap"),
			fmt.Sprint("slots=", rapid.IntRange(0, 3).Draw(t, "slots")),
			"tasks.*.retries=1000", "tasks.*.retry_delay=" + rapid.SampledFrom([]string{"0s", "9d"}).Draw(t, "retry delay"),
		}
		for _, task := range []string{"al", "ayikla", "tuketim", "ozet"} {
			set = append(set,
				"tasks."+task+".duration="+rapid.SampledFrom([]string{"{median: 10d, p95: 120d}", "0s", "31d", "5m"}).Draw(t, "duration"),
				"tasks."+task+".fail="+rapid.SampledFrom([]string{"0", "0.4"}).Draw(t, "fail"),
				"tasks."+task+".crash="+rapid.SampledFrom([]string{"0", "0.5"}).Draw(t, "crash"))
		}
		result, target := simulateAndReadTarget(t, "olay", rapid.Int64().Draw(t, "seed"), rapid.SampledFrom(everyTrigger).Draw(t, "trigger"), set...)
		expectStagesAppliedOnce(t, result, target)
		if result.Rows.Missing+result.Rows.Wrong > 0 && result.Tally.Missing+result.Tally.Stale == 0 {
			t.Errorf("the target has %+v, and the tally shows no period missing or stale", damageOf(result))
		}
	})
}
