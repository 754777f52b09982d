package scenarios_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// The accidents do not depend on the seed, so neither do these counts.
func TestWhatEachMethodLosesAndWhatMendsIt(t *testing.T) {
	t.Parallel()
	const (
		lateCommits = 8
		deleted     = 5 * 10
	)
	for _, c := range []struct {
		scenario, set string
		// target is how many rows the target ends with.
		target int
		want   damage
	}{
		{scenario: "zaman_damgasi", target: 2400},
		{scenario: "zaman_damgasi", set: "ingest.cursor=sequence", target: 2400},

		{scenario: "silme", target: 2400, want: damage{Extra: deleted}},
		{scenario: "silme", set: "ingest.overlap=365d", target: 2400, want: damage{Extra: deleted}},
		{scenario: "silme", set: "ingest.method=log", target: 2400 - deleted},
		{scenario: "silme", set: "ingest.method=full", target: 2400 - deleted},
		{scenario: "silme", set: "ingest.method=log write=delete-insert", target: 2400 - deleted},
		{scenario: "silme", set: "ingest.method=full write=delete-insert", target: 2400 - deleted},

		{scenario: "gec_commit", target: 2400 - lateCommits, want: damage{Missing: lateCommits}},
		{
			scenario: "gec_commit", set: "ingest.overlap=4m",
			target: 2400 - lateCommits, want: damage{Missing: lateCommits},
		},
		{scenario: "gec_commit", set: "ingest.overlap=1h", target: 2400},
		// The late transaction drew its 8 numbers before the 192 that committed first.
		{
			scenario: "gec_commit", set: "ingest.cursor=sequence",
			target: 2400 - lateCommits, want: damage{Missing: lateCommits},
		},
		{
			scenario: "gec_commit", set: "ingest.cursor=sequence ingest.overlap=198",
			target: 2399, want: damage{Missing: 1},
		},
		{scenario: "gec_commit", set: "ingest.cursor=sequence ingest.overlap=199", target: 2400},
		{scenario: "gec_commit", set: "ingest.method=log", target: 2400},
		{scenario: "gec_commit", set: "ingest.method=full", target: 2400},
	} {
		t.Run(c.scenario+" "+c.set, func(t *testing.T) {
			for _, seed := range []int64{defaultSeed, 0, 7, -3, 1 << 40} {
				result := simulate(t, c.scenario, seed, strings.Fields(c.set)...)
				expect(t, "damage", damageOf(result), c.want)
				expect(t, "target", result.Rows.Target, c.target)
				expect(t, "the tally shows a loss", result.Tally.Missing+result.Tally.Stale > 0, c.want != damage{})
			}
		})
	}
}

func TestAWatermarkReadsItsLastRowAgain(t *testing.T) {
	// The change feed moves 2508 rows. Each run after the first adds the row that ties with the saved position.
	bySequence := simulate(t, "zaman_damgasi", defaultSeed, "ingest.cursor=sequence")
	expect(t, "moved by sequence", bySequence.Rows.Moved, 2508+11)

	// Transactions of one instant end on one timestamp. So the late rows add a tie, and the correction adds one for
	// each of 9 months.
	byTimestamp := simulate(t, "zaman_damgasi", defaultSeed)
	expect(t, "moved by timestamp", byTimestamp.Rows.Moved, 2508+11+1+9)
}

func TestAppendKeepsWhatARerunBringsAgain(t *testing.T) {
	result := simulate(t, "olay", defaultSeed, "write=append")
	expect(t, "target", result.Rows.Target, 2800)
	expect(t, "damage", damageOf(result), damage{Extra: 400})
	expect(t, "repeats that ayikla drops", result.Rows.Dropped.Repeated, 400)
	expect(t, "presentation", result.Presentation, simulate(t, "olay", defaultSeed).Presentation)
}

func TestOnlyMergeKeepsSurrogateKeys(t *testing.T) {
	for _, c := range []struct {
		scenario, write string
		rekeyed         int
	}{
		{scenario: "olay", write: "merge", rekeyed: 0},
		{scenario: "olay", write: "delete-insert", rekeyed: 4 * 100}, // the first chunk of each split load
		{scenario: "degisiklik", write: "merge", rekeyed: 0},
		{scenario: "degisiklik", write: "delete-insert", rekeyed: 12 * 9}, // the corrected rows
		{scenario: "tam", write: "merge", rekeyed: 0},
		{scenario: "tam", write: "replace", rekeyed: 11 * 200}, // all but the last month's
	} {
		result := simulate(t, c.scenario, defaultSeed, "write="+c.write)
		expect(t, c.scenario+" with "+c.write, result.Rows.Rekeyed, c.rekeyed)
		expect(t, "damage", damageOf(result), damage{})
	}
}

func TestACrashLeavesKeyedWritesExactAndAppendDamaged(t *testing.T) {
	for write, want := range map[string]damage{
		"merge":         {},
		"delete-insert": {},
		"replace":       {},
		"append":        {Extra: 12 * 100},
	} {
		t.Run(write, func(t *testing.T) {
			result := simulate(t, "hazirlik", defaultSeed, "tasks.al.crash=1", "write="+write)
			expect(t, "damage", damageOf(result), want)
			expect(t, "moved: every load, twice", result.Rows.Moved, 2*2400)
			expect(t, "consumption", result.Rows.Consumption, 2200)
			expect(t, "tally", result.Tally, simulate(t, "hazirlik", defaultSeed).Tally)
		})
	}
}

// The look-back and the month's own run take the same rows. When one commits
// and the other then crashes, the saved position is already past what the crash deleted.
func TestARetryRestoresWhatItsCrashDeleted(t *testing.T) {
	for _, method := range []string{"incremental", "watermark", "log"} {
		result := simulate(t, "zaman_pencere", defaultSeed,
			"sources.sayac.meters.late=0", "sources.sayac.meters.split=0",
			"ingest.method="+method, "write=delete-insert", "tasks.al.crash=0.5")
		expect(t, method, damageOf(result), damage{})
	}
}

func TestAppendingAFeedLeavesTheOldVersionInFront(t *testing.T) {
	// The first run comes after the correction, so one write brings each insert and its update.
	result := simulate(t, "degisiklik", defaultSeed, "write=append", "triggers.offset=400d")
	expect(t, "damage", damageOf(result), damage{Wrong: 108, Extra: 108})
	expect(t, "stale periods", result.Tally.Stale, 9)
}

func TestHalfOfACrashedAppendStandsInFrontOfACorrection(t *testing.T) {
	// January crashes on its wrong rows, and is retried after they were corrected.
	correction := modelAccident{kind: "correction", first: 0, last: 2, period: 1}
	result := simulate(t, "hazirlik", defaultSeed, "sources.sayac.meters.late=0", "sources.sayac.meters.split=0",
		accidentsSetting(correction), "write=append", "tasks.al.crash=1", "tasks.al.retry_delay=40d")

	expect(t, "wrong rows", result.Rows.Wrong, 3)
	expect(t, "January", result.Periods[0].State, sink.Stale)
}

func TestSettingsThatMakeNoSenseAreRefusedWithTheReason(t *testing.T) {
	for set, reason := range map[string]string{
		"write=replace":                            "replacing would discard all the others",
		"ingest.overlap=500":                       "its overlap is a duration",
		"ingest.cursor=sequence ingest.overlap=1h": "its overlap is a count",
		"ingest.method=watermrk":                   `did you mean "watermark"?`,
	} {
		_, err := scenarios.Load("zaman_damgasi", scenarios.Options{Set: strings.Fields(set)})
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want an error with %q", set, err, reason)
		}
	}
}

// fewSubscribers keeps the property tests quick, and makes accidents overlap.
const (
	fewSubscribers        = 12
	fewSubscribersSetting = "sources.sayac.meters.subscribers=12"
)

func drawAccidents(t *rapid.T) []modelAccident {
	anyAccident := rapid.Custom(func(t *rapid.T) modelAccident {
		first := rapid.IntRange(0, fewSubscribers-1).Draw(t, "first")
		return modelAccident{
			kind:   drawOneOf(t, "kind", "late", "late_commit", "correction", "delete", "leave"),
			first:  first,
			last:   rapid.IntRange(first, fewSubscribers-1).Draw(t, "last"),
			period: rapid.IntRange(0, modelPeriods-1).Draw(t, "period"),
		}
	})
	return rapid.SliceOfN(anyAccident, 0, 8).Draw(t, "accidents")
}

func TestLogAndFullEndEqualToTheSourceWhateverBefallsIt(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Int64().Draw(t, "seed")
		accidents := drawAccidents(t)
		// Each trigger runs once more after the last accident.
		trigger := drawOneOf(t, "trigger",
			"{kind: schedule, lookback: 1}", "{kind: event}", "{kind: sweep, every: 10d}")
		crash := drawOneOf(t, "crash", "0.5", "1", "0")
		truth := modelFinalRows(seed, fewSubscribers, accidents)

		for _, c := range []struct{ method, write string }{
			{method: "log", write: drawOneOf(t, "write of log", "delete-insert", "merge")},
			{method: "full", write: drawOneOf(t, "write of full", "delete-insert", "merge", "replace")},
		} {
			result, target := simulateAndReadTarget(t, "degisiklik", seed, trigger,
				fewSubscribersSetting, accidentsSetting(accidents...),
				"ingest.method="+c.method, "write="+c.write, "tasks.*.crash="+crash, "tasks.al.retry_delay=1m")

			what := c.method + " with " + c.write
			expect(t, what+": target", target, truth)
			expect(t, what+": figures", figuresOf(result), modelJudge(truth, truth, result.Rows.Moved))
			for _, period := range result.Periods {
				if period.State != sink.Complete && period.State != sink.Absent {
					t.Errorf("%s: %s is %s", what, period.Label, period.State)
				}
			}
		}
	})
}
