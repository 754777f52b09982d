package html

import (
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/tables/registry"
	"github.com/hatbus/hatbus/scenarios"
)

// hostileName would leave an element or an attribute if it were not escaped. As a name, it has at most 64 bytes.
const hostileName = `"'></title></text></svg><img src=x><script>a</script>&amp;`

var fourTriggers = []string{"zaman", "zaman_pencere", "olay", "hazirlik"}

var smallEstate = scenarios.Options{Set: []string{"migration.tables=45", "migration.models=45", "migration.new.slot_hours=300", "migration.layers.orders=2"}}

func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func simulated(t *testing.T, with scenarios.Options, names ...string) (results []report.Result) {
	t.Helper()
	for _, scenario := range need(scenarios.LoadAll(names, with)) {
		results = append(results, need(scenario.Run(t.Context(), nil)))
	}
	return results
}

// madeUpHistory has two chunks a day around 06:00, and some days rewritten or absent. From the 1,200th day on, all comes two days late.
func madeUpHistory(t *testing.T, days int) scenarios.Options {
	t.Helper()
	lines := []string{"period,chunk,arrived_at"}
	for day := range days {
		start := time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC)
		at := start.Add(4*time.Hour + time.Duration(day*day%151)*time.Minute)
		if day >= 1200 {
			at = at.Add(48 * time.Hour)
		}
		land := func(chunk string, after time.Duration) {
			lines = append(lines, start.Format(time.DateOnly)+","+chunk+","+at.Add(after).Format(time.RFC3339))
		}
		if day%97 != 50 {
			land("a", 0)
			land("b", 10*time.Minute)
		}
		if day%97 == 7 {
			land("a", 72*time.Hour)
		}
	}
	return scenarios.Options{Arrivals: tempFile(t, "arrivals.csv", strings.Join(lines, "\n")), Due: "06:00"}
}

// hostileScenario has hostile and long names, edges that skip layers and periods, and periods that wait for ever.
func hostileScenario(t *testing.T) string {
	t.Helper()
	return tempFile(t, "hostile.yaml", fmt.Sprintf(`version: 1
name: %[1]q
calendar: {every: hour, from: 2026-10-24T20, to: 2026-10-25T07, timezone: Europe/Berlin}
sources:
  - {name: %[1]q, draw: {chunks: {min: 1, max: 3}, lateness: {median: 5m, p95: 2h}, spacing: 5m}, notifications: {lost: 0.2}}
  - {name: 注文の明細データの到着を待つ, draw: {lateness: 1m}}
triggers: [{kind: readiness}]
tasks:
  - {name: %[1]q, reads: [%[1]q]}
  - {name: %[2]s, reads: [注文の明細データの到着を待つ]}
  - {name: join, after: [%[1]q, %[2]s, join@-1]}
  - {name: publish, after: [join, %[2]s, join@-24]}
`, hostileName, strings.Repeat("W", 64)))
}

func swept(t *testing.T, count int, names ...string) (all []*seeds.Summary) {
	t.Helper()
	for _, scenario := range need(scenarios.LoadAll(names, scenarios.Options{})) {
		s := new(seeds.Summary)
		if err := scenario.Sweep(t.Context(), nil, scenarios.Sweep{Seeds: count}, func(o *scenarios.Outcome) error {
			s.Add(o.Seed, &o.Counts)
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		s.Worst = need(scenario.AtSeed(s.WorstSeed).Run(t.Context(), nil))
		s.Replay = fmt.Sprintf("hatbus run --scenario %s --seed %d", scenario.Name(), s.WorstSeed)
		all = append(all, s)
	}
	return all
}

func tuned(t *testing.T, name string, with scenarios.Options, allow ...plan.TriggerKind) *tune.Result {
	t.Helper()
	return need(tune.Search(t.Context(), nil, tune.Options{
		Allow: allow, MaxDelay: -1, Progress: func(int, int) {},
		Load: func(triggers string, set ...string) (*scenarios.Scenario, error) {
			with.Set = append([]string{"triggers=[" + strings.Trim(triggers, "[]") + "]"}, set...)
			return scenarios.Load(name, with)
		},
	}))
}

// reconciled compares two tables of three rows a day. The right one has a difference of each cause on every spoiled-th day.
func reconciled(t *testing.T, days, spoiled int) *reconcile.Result {
	t.Helper()
	header := `id,at,amount,"` + strings.ReplaceAll(hostileName, `"`, `""`) + `"`
	lines := [2][]string{{header}, {header}}
	for id := range 3 * days {
		day := id / 3
		row := fmt.Sprintf("%d,%s 08:00:00,12.345,<b>", id, time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
		if lines[0] = append(lines[0], row); spoiled > 0 && day%spoiled == 1 {
			row = strings.NewReplacer([][]string{{" 08:", " 11:"}, {".345", ".35", "<b>", "<B>"}, {"<b>", "<img src=x>"}}[id%3]...).Replace(row)
		}
		lines[1] = append(lines[1], row)
	}
	var tables [2]engine.Table
	for side := range tables {
		tables[side] = need(registry.OpenTable(t.Context(), tempFile(t, "orders.csv", strings.Join(lines[side], "\n")), engine.ScanOptions{}))
		defer tables[side].Close()
	}
	return need(reconcile.Compare(t.Context(), tables, reconcile.Options{Key: []string{"id"}, Partition: "at", By: "day", Zone: time.UTC}))
}

// wavesPage has packages that each read the table of an earlier one. Every seventh calls a procedure, and the first two are a cycle.
func wavesPage(t *testing.T, count int) string {
	t.Helper()
	folder, model := t.TempDir(), string(need(os.ReadFile("../../../../../examples/ssis/Sales.dtsx")))
	table := func(i int) string { return fmt.Sprintf("[%s%d]", html.EscapeString(hostileName), i) }
	for i := range count {
		from := table(max(i/3, 1-i)) + strings.Repeat(" EXEC Audit.Log ", max(1-(i+3)%7, 0))
		text := strings.NewReplacer("Mart.Sales", table(i), "Staging.Orders", from).Replace(model)
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("<b>Load%d.dtsx", i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result := need(waves.Survey(t.Context(), folder, waves.Options{Progress: func(int, int) {}}))
	return written(t, func(to io.Writer, r *waves.Result) error { return Waves(to, "packages", r) }, result)
}

func written[T any](t *testing.T, write func(io.Writer, T) error, input T) string {
	t.Helper()
	var first, second strings.Builder
	for _, to := range []io.Writer{&first, &second} {
		if err := write(to, input); err != nil {
			t.Fatal(err)
		}
	}
	if first.String() != second.String() {
		t.Error("one input gave two different pages")
	}
	return first.String()
}

// samples has each kind of report, short and long.
var samples = []string{"compare-12", "compare-2000", "compare-unlike", "run-1", "run-hostile", "seeds", "seeds-hostile", "tune-12", "tune-2000",
	"reconcile-12", "reconcile-2000", "reconcile-equal", "waves-5", "waves-300", "migration", "migrations",
	"compare-mixed", "compare-hours"}

func samplePage(t *testing.T, name string) string {
	t.Helper()
	switch name {
	case "compare-12":
		return written(t, Results, simulated(t, scenarios.Options{}, fourTriggers...))
	case "compare-2000":
		return written(t, Results, simulated(t, madeUpHistory(t, 2000), fourTriggers...))
	case "compare-unlike":
		return written(t, Results, simulated(t, scenarios.Options{}, "tam", "artimli", hostileScenario(t)))
	case "compare-mixed":
		with := scenarios.Options{To: "2026-01-20", Set: smallEstate.Set}
		return written(t, Results, append(simulated(t, scenarios.Options{}, "zaman"), simulated(t, with, "goc")...))
	case "compare-hours":
		hours := tempFile(t, "hours.yaml", `{calendar: {every: hour, from: 2026-01-01T00, to: 2026-08-01T00, due: +15m},
			sources: [{draw: {lateness: {median: 5m, p95: 2h}}}], triggers: [{kind: schedule}]}`)
		return written(t, Results, simulated(t, scenarios.Options{Triggers: []string{"event", "readiness"}}, hours))
	case "run-1":
		return written(t, Results, simulated(t, scenarios.Options{To: "2026-01", Explain: "2026-01"}, "zaman"))
	case "run-hostile":
		return written(t, Results, simulated(t, scenarios.Options{Explain: "2026-10-24T22"}, hostileScenario(t)))
	case "seeds":
		return written(t, Seeds, swept(t, 50, fourTriggers...))
	case "seeds-hostile":
		return written(t, Seeds, swept(t, 5, hostileScenario(t)))
	case "tune-12":
		return written(t, Tune, tuned(t, "olay", madeUpHistory(t, 12), plan.TriggerKinds...))
	case "tune-2000":
		return written(t, Tune, tuned(t, "olay", madeUpHistory(t, 2000), plan.Schedule))
	case "reconcile-12":
		return written(t, Reconciled, reconciled(t, 12, 5))
	case "reconcile-2000":
		return written(t, Reconciled, reconciled(t, 2000, 411))
	case "reconcile-equal":
		return written(t, Reconciled, reconciled(t, 1, 0))
	case "migration":
		return written(t, Results, simulated(t, smallEstate, "goc"))
	case "migrations":
		with := scenarios.Options{To: "2026-01-20", Set: append([]string{"slots=5", "migration.domains.0.name=" + strconv.Quote(hostileName)}, smallEstate.Set...)}
		return written(t, Results, simulated(t, with, "goc", "big-bang"))
	case "waves-5":
		return wavesPage(t, 5)
	case "waves-300":
		return wavesPage(t, 300)
	}
	panic(name)
}
