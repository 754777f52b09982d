package scenarios_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/replicate"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/scenarios/internal/meters"
)

// happening is a step of a simulation that a real database can take too.
type happening struct {
	at event.Time
	// transaction begins at its stamp, and commits with a second happening. Without one, this is a run.
	transaction *meters.Transaction
	commits     bool
	// target is what the simulated target holds after the run, as targetQuery lists it.
	target string
}

const targetQuery = `SELECT coalesce(string_agg(period || ' ' || meter || ' ' || value, ',' ORDER BY period, meter), '')
	FROM readings`

// record simulates the water meters, and returns the source's transactions and the runs in order of time.
func record(t *testing.T, scenario *scenarios.Scenario) []happening {
	t.Helper()
	sim, _ := scenario.Wire()
	var all []happening
	versions := make([]int32, scenario.Plan().Calendar.Len())

	listTarget := func() string {
		var rows []string
		for period, version := range versions {
			output := event.Output{Period: int32(period), Version: version}
			answer, err := sim.Store(event.Query{Ask: event.Stored, Output: output})
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range opened[meters.Output](t, answer.Rows).Rows {
				rows = append(rows, fmt.Sprint(sim.Label(period), " ", row.Key, " ", int32(row.Value)))
			}
		}
		return strings.Join(rows, ",")
	}

	sink := sim.Sink
	sim.Sink = func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		out, err := sink(cause, out)
		switch {
		case cause.Kind == event.Changed:
			transaction := opened[meters.Transaction](t, cause.Body.(*event.Change).Changes)
			all = append(all,
				happening{at: transaction.Stamp, transaction: transaction},
				happening{at: cause.At, transaction: transaction, commits: true})
		case cause.Kind == event.Done && cause.Of == 0:
			for _, output := range out[len(out)-1].Body.(*event.Commit).Outputs {
				versions[output.Period] = output.Version
			}
			all = append(all, happening{at: cause.At, target: listTarget()})
		}
		return out, err
	}
	if err := bus.InMemory(t.Context(), sim); err != nil {
		t.Fatal(err)
	}

	slices.SortStableFunc(all, func(a, b happening) int { return cmp.Compare(a.at, b.at) })
	return all
}

func opened[T any](t *testing.T, rows event.Rows) *T {
	t.Helper()
	content, err := event.Open[T](rows)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func statementsOf(transaction *meters.Transaction) string {
	form := map[meters.Op]string{
		meters.Insert: "INSERT INTO readings VALUES ('%[1]s', '%[2]s', %[3]d, now());",
		meters.Update: "UPDATE readings SET value = %[3]d, at = now() WHERE period = '%[1]s' AND meter = '%[2]s';",
		meters.Delete: "DELETE FROM readings WHERE period = '%[1]s' AND meter = '%[2]s' AND value = %[3]d;",
	}[transaction.Op]

	var statements strings.Builder
	for _, row := range transaction.Rows {
		fmt.Fprintf(&statements, form, transaction.Period, row.Key, int32(row.Value))
	}
	return statements.String()
}

// inOnePiece is a replicate.Carrier for small tables.
type inOnePiece struct{}

func (inOnePiece) Carry(
	ctx context.Context, produce func(context.Context, io.Writer) error, consume func(context.Context, io.Reader) error,
) error {
	var frames strings.Builder
	if err := produce(ctx, &frames); err != nil {
		return err
	}
	return consume(ctx, strings.NewReader(frames.String()))
}

// syncForReal makes the same changes in a real source, syncs it at each run, and returns what the target then holds.
func syncForReal(t *testing.T, server *testtool.Server, all []happening, deletes bool) (targets []string) {
	t.Helper()
	source := server.Create(t)
	target := server.Create(t)
	source.Do("CREATE TABLE readings (period text, meter text, value int, at timestamptz, PRIMARY KEY (period, meter))")

	settings := engine.Settings{Table: "readings", Method: engine.Watermark, Cursor: []string{"at"}, Deletes: deletes}
	settings.Spell = func(setting, _ string) string { return setting }
	sync := &replicate.Sync{
		Source:   source.Where,
		Target:   target.Where,
		Tables:   []engine.Settings{settings},
		Carrier:  inOnePiece{},
		Progress: func(int) {},
		Notify:   func(string) {},
	}
	defer sync.Close()

	open := map[*meters.Transaction]func(string){}
	for _, h := range all {
		switch {
		case h.commits:
			open[h.transaction]("SELECT")
		case h.transaction != nil:
			open[h.transaction] = source.Hold(statementsOf(h.transaction))
		default:
			if _, err := sync.Round(t.Context()); err != nil {
				t.Fatal(err)
			}
			targets = append(targets, target.Ask(targetQuery))
		}
	}
	return targets
}

func targetsOf(all []happening) (targets []string) {
	for _, h := range all {
		if h.transaction == nil {
			targets = append(targets, h.target)
		}
	}
	return targets
}

func TestTheSimulatedWatermarkTakesTheRowsThatSyncTakes(t *testing.T) {
	server := testtool.Postgres(t)

	for seed := range int64(4) {
		// Each accident has subscribers of its own, so that no transaction waits for another's lock.
		draw := rand.New(rand.NewPCG(uint64(seed), 0))
		var accidents []string
		for i, kind := range []string{"late", "late_commit", "correction", "delete"} {
			accidents = append(
				accidents,
				fmt.Sprintf(
					"{kind: %s, subscribers: A00%d-A00%d, period: 2026-0%d}",
					kind,
					2*i+1,
					2*i+2,
					2+draw.IntN(5),
				),
			)
		}

		deletes := seed%2 == 1
		set := []string{
			"calendar.to=2026-08",
			"sources.sayac.meters.subscribers=12",
			"sources.sayac.meters.accidents=[" + strings.Join(accidents, ", ") + "]",
		}
		simulated := func(defences ...string) []happening {
			return record(t, load(t, "silme", scenarios.Options{Seed: &seed, Set: slices.Concat(set, defences)}))
		}

		defended := simulated("ingest.hold_back=true", fmt.Sprint("ingest.deletes=", deletes))
		synced := syncForReal(t, server, defended, deletes)
		expect(t, fmt.Sprint("the target after each run of seed ", seed), targetsOf(defended), synced)

		if slices.Equal(targetsOf(simulated()), synced) {
			t.Errorf("under seed %d a watermark with no defence takes the same rows, so nothing was tested", seed)
		}
	}
}

func TestComparingKeysBringsBackWhatTheCursorMissed(t *testing.T) {
	for _, name := range []string{"gec_commit", "silme"} {
		result := simulate(t, name, defaultSeed, "ingest.deletes=true")
		if rows := result.Rows; rows.Missing+rows.Wrong+rows.Extra > 0 || result.Tally.Missing+result.Tally.Stale > 0 {
			t.Errorf("%s leaves %+v and %+v", name, rows, result.Tally)
		}
	}
}
