package scenarios_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// reference is one entry of testdata/reference-results.json, which no code of this module produced.
type reference struct {
	Scenario                        string
	Seed                            int64
	Rows                            struct{ Moved, Target, Missing, Wrong, Consumption int }
	Presentation, Deviation, Checks map[string]float64
	Tally                           map[string]int64
}

func readReferences(t *testing.T) (all []reference) {
	t.Helper()
	data, err := os.ReadFile("testdata/reference-results.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &all); err != nil {
		t.Fatal(err)
	}

	if len(all) != 9*4 {
		t.Fatalf("read %d references, want 9 scenarios at 4 seeds", len(all))
	}
	return all
}

func (r reference) String() string { return fmt.Sprintf("%s/%d", r.Scenario, r.Seed) }

func (r reference) expectMatch(t *testing.T, tally map[string]int64, figures modelFigures) {
	t.Helper()
	checks := map[string]float64{"schema": 0, "type": 0, "unique": 0, "regions": 0}
	maps.Copy(checks, r.Checks)
	expect(t, "figures", figures, modelFigures{
		Moved:        r.Rows.Moved,
		Target:       r.Rows.Target,
		Missing:      r.Rows.Missing,
		Wrong:        r.Rows.Wrong,
		Consumption:  r.Rows.Consumption,
		Presentation: r.Presentation,
		Deviation:    r.Deviation,
		Checks:       checks,
	})

	for name, want := range r.Tally {
		expect(t, name, tally[name], want)
	}
}

func TestReferenceFiguresInMemory(t *testing.T) {
	for _, want := range readReferences(t) {
		t.Run(want.String(), func(t *testing.T) {
			result := simulate(t, want.Scenario, want.Seed)
			want.expectMatch(t, tallyOf(result), figuresOf(result))
		})
	}
}

func TestReferenceFiguresOverTheBus(t *testing.T) {
	broker := openBus(t)
	for _, want := range readReferences(t) {
		if want.Seed != defaultSeed {
			continue
		}
		t.Run(want.String(), func(t *testing.T) {
			result, err := load(t, want.Scenario, scenarios.Options{}).Run(t.Context(), broker)
			if err != nil {
				t.Fatal(err)
			}
			want.expectMatch(t, tallyOf(result), figuresOf(result))
			expect(t, "the result in memory", result, simulate(t, want.Scenario, defaultSeed))
		})
	}
}

func TestTheModelGivesTheReferenceFigures(t *testing.T) {
	for _, want := range readReferences(t) {
		t.Run(want.String(), func(t *testing.T) {
			tally, figures := modelRun(want.Scenario, want.Seed)
			want.expectMatch(t, tally, figures)
		})
	}
}

func TestOlayInFull(t *testing.T) {
	result := simulate(t, "olay", defaultSeed)
	expect(t, "nodes", result.Graph.Nodes, 48)
	expect(t, "edges", result.Graph.Edges, 47)
	expect(t, "hindsight", result.Hindsight, false)
	expect(t, "tally", result.Tally, sink.Tally{
		PeakRuns: 2,
		Periods:  12, Runs: 16, Partial: 4, Duplicate: 4, FinishDelaySeconds: 18316800,
		Completeness: sink.Completeness{DelayPeriods: 7, DelaySeconds: 18316800},
	})

	first, err := json.Marshal(result.Runs[0])
	expect(t, "error", err, nil)
	expect(t, "the first run", string(first),
		`{"period":"2026-01","started_at":"2026-02-01T00:00:00Z",`+
			`"finished_at":"2026-02-01T00:00:00Z","outcome":"partial"}`)
	expect(t, "rows with no earlier reading", result.Rows.Dropped.Unmatched, 200)
}

func TestAFixedThresholdWaitsForEverAndNothingFails(t *testing.T) {
	result := simulate(t, "sabit_esik", defaultSeed)
	waits := map[string]string{}
	for _, period := range result.Periods {
		if period.WaitsFor != "" {
			waits[period.Label] = period.WaitsFor
			expect(t, "state of "+period.Label, period.State, sink.Missing)
		}
	}

	const lack = "196 of 200 rows"
	expect(t, "waits", waits, map[string]string{"2026-09": lack, "2026-10": lack, "2026-11": lack, "2026-12": lack})
	expect(t, "failed tasks", result.Tally.Failed, 0)
}

func TestNamesMatchInAnyCaseAndWithTurkishLetters(t *testing.T) {
	for name, spellings := range map[string][]string{
		"zaman":            {"schedule", "ZAMAN"},
		"zaman_pencere":    {"lookback", "Zaman_Pencere"},
		"olay":             {"event", "EVENT", "Olay"},
		"hazirlik":         {"readiness", "READINESS", "hazırlık", "HAZIRLIK", "HAZİRLİK"},
		"bildirilen_parca": {"manifest", "bildirilen_parça", "BİLDİRİLEN_PARÇA"},
		"sabit_esik":       {"threshold", "sabit_eşik", "SABİT_EŞİK"},
		"tam":              {"full"},
		"artimli":          {"incremental", "artımlı"},
		"degisiklik":       {"cdc", "değişiklik", "DEĞİŞİKLİK"},
		"zaman_damgasi":    {"zaman_damgası"},
		"silme":            {"SİLME"},
		"gec_commit":       {"geç_commit"},
	} {
		for _, spelling := range append(spellings, name) {
			expect(t, spelling, load(t, spelling, scenarios.Options{}).Name(), name)
		}
	}
}
