package cutover_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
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

// proven reads the log alone: two months in a row, both closed and clean since the last void, and neither at or before a difference.
func proven(log []cutover.Entry, table string) bool {
	clean, closed, spoiled := map[cutover.Period]bool{}, map[cutover.Period]bool{}, cutover.Period(0)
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
	return slices.ContainsFunc(slices.Collect(maps.Keys(clean)), func(p cutover.Period) bool { return p > spoiled && clean[p+1] && closed[p] && closed[p+1] })
}

// draw leans towards the steps that lead on, so that many sequences get as far as a drop.
func draw(t *rapid.T, latest cutover.Period) []cutover.Entry {
	group := rapid.SampledFrom([]string{"finance", "merch"}).Draw(t, "group")
	e := cutover.Entry{
		At: start, Actor: "a", Reason: "r", Group: group, Table: rapid.SampledFrom(tablesOf[group]).Draw(t, "table"),
		Period: latest - cutover.Period(rapid.IntRange(-2, 2).Draw(t, "months back")), Now: rapid.Bool().Draw(t, "now"), Use: &cutover.Use{},
		Evidence: &cutover.Evidence{Equal: rapid.Bool().Draw(t, "equal"), AllowEmpty: true},
		Action: rapid.SampledFrom([]cutover.Action{
			"month", "month", "month", cutover.Switch, cutover.Switch, cutover.Sign, cutover.Retire, cutover.Rollback, cutover.Open, cutover.Close, cutover.Record, cutover.Void,
		}).Draw(t, "action"),
	}
	if e.Action != "month" {
		return []cutover.Entry{e}
	}
	month := []cutover.Entry{{Action: cutover.Close, Period: latest}, {Action: cutover.Open, Period: latest + 1}}
	for _, table := range []string{"sales", "tax", "items"} {
		month = append(month, cutover.Entry{Action: cutover.Record, Table: table, Period: latest + 1, Evidence: &cutover.Evidence{Equal: true, AllowEmpty: true}})
	}
	return month
}

func TestRandomCommands(t *testing.T) {
	reached := map[cutover.Stage]bool{}
	rapid.Check(t, func(t *rapid.T) {
		state, pending := cutover.NewState(cutover.ProofPeriods), []cutover.Entry{
			{Action: cutover.Add, Group: "finance", Tables: tablesOf["finance"], NeedsSignature: true}, {Action: cutover.Add, Group: "merch", Tables: tablesOf["merch"]},
			{Action: cutover.Open, Period: cutover.PeriodOf(start)},
		}
		var log []cutover.Entry
		for range 200 {
			if len(pending) == 0 {
				pending = draw(t, state.Latest())
			}
			e, before := pending[0], state.Status(start)
			pending = pending[1:]
			err, after := state.Apply(&e), state.Status(start)
			if err != nil {
				if diff := cmp.Diff(before, after); diff != "" {
					t.Fatalf("a refused %s changed the state:\n%s", e.Action, diff)
				}
				continue
			}
			log = append(log, e)
			for i, p := range before.Periods {
				for group, owner := range p.Owners {
					if now := after.Periods[i].Owners[group]; now != owner && (p.Closed || e.Action != cutover.Rollback || !e.Now || now != cutover.Legacy) {
						t.Fatalf("%s gave %s of %s a second owner", e.Action, p.Period, group)
					}
				}
			}
			for i, g := range after.Groups {
				moved := i < len(before.Groups) && (g.Owner == cutover.New && before.Groups[i].Owner != g.Owner || g.NextOwner == cutover.New && before.Groups[i].NextOwner != g.NextOwner)
				for _, table := range g.Tables {
					reached[table.State] = true
					if is := proven(log, table.Name); moved && (!is || g.NeedsSignature && g.SignedBy == "") || is != (table.Lacks == "") {
						t.Fatalf("after %s, %s is %+v in %+v, and the log says that proven is %v", e.Action, table.Name, table, g, is)
					}
					if (table.State == cutover.Renamed || table.State == cutover.Dropped) && (g.Owner != cutover.New || g.NextOwner != cutover.New) {
						t.Fatalf("%s has retired, and the legacy platform owns it", table.Name)
					}
				}
			}
		}

		text, _ := json.Marshal(log)
		var read []cutover.Entry
		replayed, err := cutover.NewState(cutover.ProofPeriods), json.Unmarshal(text, &read)
		for i := 0; err == nil && i < len(read); i++ {
			err = replayed.Apply(&read[i])
		}
		if diff := cmp.Diff(state.Status(start), replayed.Status(start)); err != nil || diff != "" {
			t.Fatalf("the log gives another state: %v\n%s", err, diff)
		}
	})
	if len(reached) != 6 {
		t.Errorf("the commands reached only %s", fmt.Sprint(reached))
	}
}

func TestOnlyEvidenceOfTheWholeMonthMakesItClean(t *testing.T) {
	for span, want := range map[[2]string]bool{
		{"", ""}: true, {"2026-01", "2026-01"}: true, {"2025-12-31", "2026-01-31"}: true, {"202601", ""}: true,
		{"2026-01-02", ""}: false, {"", "2026-01-30"}: false, {"2026-02", "2026-02"}: false, {"1", "1"}: false,
	} {
		if got := (&cutover.Evidence{From: span[0], To: span[1]}).Covers(cutover.PeriodOf(start)); got != want {
			t.Errorf("from %q to %q: got %v", span[0], span[1], got)
		}
	}
}
