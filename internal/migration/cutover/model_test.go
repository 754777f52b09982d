package cutover_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/internal/migration/cutover"
)

var (
	tablesOf = map[string][]string{"finance": {"sales", "tax"}, "merch": {"items"}}
	start    = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

// isProven is the model, which reads the log alone. It looks for two months in a row that are closed, clean since the
// last void, and later than every difference.
func isProven(log []cutover.Entry, table string) bool {
	clean := map[cutover.Period]bool{}
	closed := map[cutover.Period]bool{}
	var spoiled cutover.Period

	for _, e := range log {
		switch {
		case e.Action == cutover.Close:
			closed[e.Period] = true
		case e.Table != table:
		case e.Action == cutover.Void:
			clear(clean)
		case e.Action == cutover.Record && e.Evidence.Equal:
			clean[e.Period] = true
		case e.Action == cutover.Record:
			spoiled = max(spoiled, e.Period)
		}
	}

	for p := range clean {
		if p > spoiled && clean[p+1] && closed[p] && closed[p+1] {
			return true
		}
	}
	return false
}

// cleanMonth is no action of a ledger. It stands for closing the latest month, and proving every table in the next.
const cleanMonth cutover.Action = "month"

// actions repeats the steps that lead on, so that many sequences get as far as a drop.
var actions = []cutover.Action{
	cleanMonth, cleanMonth, cleanMonth, cutover.Switch, cutover.Switch, cutover.Sign, cutover.Retire,
	cutover.Rollback, cutover.Open, cutover.Close, cutover.Record, cutover.Void,
}

func drawEntries(t *rapid.T, latest cutover.Period) []cutover.Entry {
	group := rapid.SampledFrom([]string{"finance", "merch"}).Draw(t, "group")
	e := cutover.Entry{
		At:       start,
		Actor:    "a",
		Reason:   "r",
		Group:    group,
		Table:    rapid.SampledFrom(tablesOf[group]).Draw(t, "table"),
		Period:   latest - cutover.Period(rapid.IntRange(-2, 2).Draw(t, "months back")),
		Now:      rapid.Bool().Draw(t, "now"),
		Use:      &cutover.Use{},
		Evidence: &cutover.Evidence{Equal: rapid.Bool().Draw(t, "equal"), AllowEmpty: true},
		Action:   rapid.SampledFrom(actions).Draw(t, "action"),
	}
	if e.Action != cleanMonth {
		return []cutover.Entry{e}
	}

	next := latest + 1
	entries := []cutover.Entry{{Action: cutover.Close, Period: latest}, {Action: cutover.Open, Period: next}}
	for _, table := range []string{"sales", "tax", "items"} {
		equal := &cutover.Evidence{Equal: true, AllowEmpty: true}
		entries = append(entries, cutover.Entry{Action: cutover.Record, Table: table, Period: next, Evidence: equal})
	}
	return entries
}

func TestRandomCommands(t *testing.T) {
	reached := map[cutover.Stage]bool{}
	rapid.Check(t, func(t *rapid.T) {
		state := cutover.NewState(cutover.ProofPeriods)
		pending := []cutover.Entry{
			{Action: cutover.Add, Group: "finance", Tables: tablesOf["finance"], NeedsSignature: true},
			{Action: cutover.Add, Group: "merch", Tables: tablesOf["merch"]},
			{Action: cutover.Open, Period: cutover.PeriodOf(start)},
		}

		var log []cutover.Entry
		for range 200 {
			if len(pending) == 0 {
				pending = drawEntries(t, state.Latest())
			}
			e := pending[0]
			pending = pending[1:]

			before := state.Status(start)
			err := state.Apply(&e)
			after := state.Status(start)
			if err != nil {
				if diff := cmp.Diff(before, after); diff != "" {
					t.Fatalf("a refused %s changed the state:\n%s", e.Action, diff)
				}
				continue
			}
			log = append(log, e)

			checkOwnersAreFixed(t, e, before, after)
			checkOnlyProvenGroupsMove(t, log, before, after)
			for _, g := range after.Groups {
				for _, table := range g.Tables {
					checkTable(t, log, g, table)
					reached[table.State] = true
				}
			}
		}
		checkReplay(t, log, state)
	})

	if len(reached) != 6 {
		t.Errorf("the commands reached only the stages %v", reached)
	}
}

// checkOwnersAreFixed lets a period change its owner only by a rollback with Now, and only while it is open.
func checkOwnersAreFixed(t *rapid.T, e cutover.Entry, before, after *cutover.Status) {
	for i, p := range before.Periods {
		for group, was := range p.Owners {
			is := after.Periods[i].Owners[group]
			handedBack := e.Action == cutover.Rollback && e.Now && !p.Closed && is == cutover.Legacy
			if is != was && !handedBack {
				t.Fatalf("%s gave %s of %s a second owner", e.Action, p.Period, group)
			}
		}
	}
}

func checkOnlyProvenGroupsMove(t *rapid.T, log []cutover.Entry, before, after *cutover.Status) {
	for i, was := range before.Groups {
		g := after.Groups[i]
		tookOver := was.Owner != cutover.New && g.Owner == cutover.New
		switched := was.NextOwner != cutover.New && g.NextOwner == cutover.New
		if !tookOver && !switched {
			continue
		}

		if g.NeedsSignature && g.SignedBy == "" {
			t.Fatalf("%s moved with no signature", g.Name)
		}
		for _, table := range g.Tables {
			if !isProven(log, table.Name) {
				t.Fatalf("%s moved, and the log has no proof of %s", g.Name, table.Name)
			}
		}
	}
}

func checkTable(t *rapid.T, log []cutover.Entry, g cutover.GroupStatus, table cutover.TableStatus) {
	if proven := isProven(log, table.Name); proven != (table.Lacks == "") {
		t.Fatalf("the state has %+v, and the log says that proven is %v", table, proven)
	}

	isRetired := table.State == cutover.Renamed || table.State == cutover.Dropped
	if isRetired && (g.Owner != cutover.New || g.NextOwner != cutover.New) {
		t.Fatalf("%s has retired, and the legacy platform owns it", table.Name)
	}
}

// checkReplay stores the log as JSON, and demands that it replays to the same state.
func checkReplay(t *rapid.T, log []cutover.Entry, want *cutover.State) {
	text, err := json.Marshal(log)
	if err != nil {
		t.Fatal(err)
	}
	var stored []cutover.Entry
	if err := json.Unmarshal(text, &stored); err != nil {
		t.Fatal(err)
	}

	replayed := cutover.NewState(cutover.ProofPeriods)
	for i := range stored {
		if err := replayed.Apply(&stored[i]); err != nil {
			t.Fatalf("entry %d does not replay: %v", i+1, err)
		}
	}
	if diff := cmp.Diff(want.Status(start), replayed.Status(start)); diff != "" {
		t.Fatalf("the log gives another state:\n%s", diff)
	}
}

func TestOnlyEvidenceOfTheWholeMonthMakesItClean(t *testing.T) {
	january := cutover.PeriodOf(start)
	for _, c := range []struct {
		from, to string
		covers   bool
	}{
		{covers: true},
		{from: "2026-01", to: "2026-01", covers: true},
		{from: "2025-12-31", to: "2026-01-31", covers: true},
		{from: "202601", covers: true},
		{from: "2026-01-02"},
		{to: "2026-01-30"},
		{from: "2026-02", to: "2026-02"},
		{from: "1", to: "1"},
	} {
		evidence := &cutover.Evidence{From: c.from, To: c.to}
		if got := evidence.Covers(january); got != c.covers {
			t.Errorf("from %q to %q: got %v", c.from, c.to, got)
		}
	}
}
