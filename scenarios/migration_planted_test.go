package scenarios_test

// These tests show that every clause of every requirement can fail. TestEachRequirementCanFail covers the clauses that
// a setting can break. For the others, a fault is planted here in the events that reach the sink.

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// plant may change an event on its way to the sink, or return false to lose it.
type plant func(t *testing.T, e *event.Event) (keep bool)

// edited returns a changed copy of some rows, since their maker may still hold them.
func edited[T any](t *testing.T, rows event.Rows, change func(*T)) event.Rows {
	t.Helper()
	text, err := json.Marshal(rows)
	if err != nil {
		t.Fatal(err)
	}

	content := new(T)
	if err := json.Unmarshal(text, content); err != nil {
		t.Fatal(err)
	}
	change(content)
	return event.Pack(content)
}

// inPublished changes all that is published under a kind of event.
func inPublished[T any](kind event.Kind, change func(*T)) plant {
	return func(t *testing.T, e *event.Event) bool {
		t.Helper()
		if e.Kind == kind {
			e.Body = new(edited(t, *e.Body.(*event.Rows), change))
		}
		return true
	}
}

// inWritten changes all that a task writes.
func inWritten[T any](task int, change func(night int, content *T)) plant {
	return func(t *testing.T, e *event.Event) bool {
		t.Helper()
		if write, ok := e.Body.(*event.Write); ok && int(e.Of) == task {
			changed := *write
			changed.Rows = edited(t, write.Rows, func(content *T) { change(e.Period, content) })
			e.Body = &changed
		}
		return true
	}
}

// inSource changes what the sources say of each night.
func inSource(change func(*payload.Source)) plant {
	return func(t *testing.T, e *event.Event) bool {
		t.Helper()
		if body, ok := e.Body.(*event.Change); ok {
			changed := *body
			changed.Changes = edited(t, body.Changes, change)
			e.Body = &changed
		}
		return true
	}
}

func inClosing(change func(*payload.Closing)) plant { return inPublished(event.MonthClosed, change) }

func inInventory(change func(*payload.Warehouse)) plant { return inPublished(event.Inventory, change) }

// plantedFaults lists each fault with the requirement that it must break, and a phrase of the evidence.
var plantedFaults = map[string]struct {
	requirement, evidence string
	set                   []string
	plant                 plant
}{
	"a close is lost": {
		requirement: "R1", evidence: "was never published for wave 1",
		plant: inClosing(func(c *payload.Closing) { c.Entries = c.Entries[1:] }),
	},
	"the shadow's close is published": {
		requirement: "R1", evidence: "which did not own it",
		plant: inClosing(func(c *payload.Closing) { c.Entries[0].New = !c.Entries[0].New }),
	},
	"the old batch loses a source before any dual run": {
		requirement: "R1", evidence: "2026-01 was published with a wrong figure for wave 2, from the old platform",
		set: []string{"migration.waves=[1, 2]"},
		plant: inWritten(payload.OldBatch, func(night int, b *payload.Batch) {
			if night == 3 {
				b.Parts = b.Parts[:len(b.Parts)-1]
			}
		}),
	},
	"a morning is never published": {
		requirement: "R2", evidence: "2026-04-11 was never published",
		plant: func(_ *testing.T, e *event.Event) bool { return e.Kind != event.Published || e.Period != 100 },
	},
	"the new batch never ends": {
		requirement: "R2", evidence: "the new batch never ran",
		plant: func(_ *testing.T, e *event.Event) bool { return e.Kind != event.Done || e.Of != payload.NewBatch },
	},
	"no night is run twice": {
		requirement: "R6", evidence: "no night was run twice",
		plant: func(_ *testing.T, e *event.Event) bool { return e.Kind != event.Inventory },
	},
	"reconciling overlooks a difference": {
		requirement: "R3", evidence: "with 0 of 2 clean periods",
		plant: inWritten(payload.NewBatch, func(night int, b *payload.Batch) {
			if night == 40 {
				b.Parts[len(b.Parts)-1].Cents++
			}
		}),
	},
	"reconciling leaves out rows": {
		requirement: "R3", evidence: "with 0 of 2 clean periods",
		plant: inWritten(payload.Reconcile, func(_ int, e *payload.Evidence) {
			e.Old.Rows--
			e.New.Rows--
		}),
	},
	"reconciling stops long before the switch": {
		requirement: "R3", evidence: "on an old proof, which ended in 2026-02",
		set: []string{"migration.proof_periods=4", "calendar.to=2026-06-03"},
		plant: inWritten(payload.Reconcile, func(night int, e *payload.Evidence) {
			if night >= 31+28 {
				e.Sides = payload.Sides{}
			}
		}),
	},
	"the chargeback loses money": {
		requirement: "R4", evidence: "and the bill",
		plant: inClosing(func(c *payload.Closing) { c.Chargeback[0] -= 5 }),
	},
	"one domain pays for another": {
		requirement: "R4", evidence: "and had used",
		plant: inClosing(func(c *payload.Closing) {
			c.Chargeback[0] -= 500
			c.Chargeback[1] += 500
		}),
	},
	"old tables are renamed under their views": {
		requirement: "R5", evidence: "whose table was not there",
		plant: inPublished(event.Cutover, func(s *payload.Step) {
			if s.Action == payload.Close && s.Month == 0 {
				*s = payload.Step{Action: payload.Rename, Tables: []int{0, 1, 2, 3, 4, 5}}
			}
		}),
	},
	"a new name is read before its table is built": {
		requirement: "R5", evidence: "1 new table that had not been built",
		set: []string{"migration.waves=[1, 2]"},
		plant: inWritten(payload.Business, func(_ int, d *payload.Day) {
			d.NewNames = append(d.NewNames, plantedTables-1)
		}),
	},
	"a model fails and is published": {
		requirement: "R6", evidence: "although an assertion had failed",
		plant: failsYetPublishes,
	},
	"assertions pass whatever the rows": {
		requirement: "R6", evidence: "from sales below zero",
		plant: inWritten(payload.Mart, func(_ int, m *payload.Model) { m.Failure = "" }),
	},
	"the new column is lost": {
		requirement: "R6", evidence: "reached no satellite",
		plant: inInventory(func(w *payload.Warehouse) {
			for _, satellite := range w.Satellites {
				delete(satellite.Columns, "loyalty")
			}
		}),
	},
	"the source adds no column": {
		requirement: "R6", evidence: "never added a column",
		plant: inSource(func(s *payload.Source) {
			for _, row := range s.Rows {
				delete(row.Columns, "loyalty")
			}
		}),
	},
	"the source sends no bad row": {
		requirement: "R6", evidence: "no night with bad rows",
		plant: inSource(func(s *payload.Source) { s.Rows[0].Amount = strings.TrimPrefix(s.Rows[0].Amount, "-") }),
	},
	"a raw id is kept in a column": {
		requirement: "R7", evidence: "held a raw customer id past landing",
		plant: inInventory(func(w *payload.Warehouse) { w.Satellites[0].Columns["note"] = w.Landing[0].Customer }),
	},
	"landing keeps a row too long": {
		requirement: "R7", evidence: "landing had rows past their retention",
		plant: inInventory(func(w *payload.Warehouse) { w.Landing[0].Night = 0 }),
	},
	"staging keeps a row too long": {
		requirement: "R7", evidence: "staging had rows past their retention",
		plant: inInventory(func(w *payload.Warehouse) { w.Staging[0].Night = -90 }),
	},
	"a backup keeps destroyed keys": {
		requirement: "R7", evidence: "could still be found",
		set:   []string{"migration.layers.people=13"},
		plant: keepsKeys(),
	},
	"one read is logged in place of another": {
		requirement: "R7", evidence: "were in the log",
		plant: inInventory(func(w *payload.Warehouse) { w.Log[0] = w.Log[1] }),
	},
	"the search for people is blind": {
		requirement: "R7", evidence: "no customer at all can be found",
		plant: inInventory(func(w *payload.Warehouse) { clear(w.Keys) }),
	},
}

// keepsKeys adds to each inventory the keys of all earlier ones.
func keepsKeys() plant {
	backup := map[string]string{}
	return inInventory(func(w *payload.Warehouse) {
		maps.Copy(backup, w.Keys)
		w.Keys = maps.Clone(backup)
	})
}

// failsYetPublishes fails an assertion of one night's mart, and has that night in the mart all the same.
func failsYetPublishes(t *testing.T, e *event.Event) bool {
	t.Helper()
	failed := inWritten(payload.Mart, func(night int, m *payload.Model) {
		if night == 20 {
			m.Failure = "planted"
		}
	})
	published := inInventory(func(w *payload.Warehouse) { w.Mart = append(w.Mart, payload.Fact{Night: 20}) })
	return failed(t, e) && published(t, e)
}

const plantedTables = 12

func TestEachPlantedFaultIsFound(t *testing.T) {
	testtool.Slow(t, "it rehearses a migration for each fault")
	t.Parallel()
	tiny := []string{
		"calendar.to=2026-05-03", "migration.tables=12", "migration.models=8", "migration.new.critical_path=4",
		"migration.new.slot_hours=100", "migration.differences.per_wave=0", "migration.cost.analysts.daily=5",
		"migration.consumers.reports=20", "sources.*.feed.outage=0",
	}
	expect(t, "with no fault", simulateWith(t, "goc", smallEstate(tiny...)).Migration.Failed(), nil)

	for name, fault := range plantedFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim, store := load(t, "goc", smallEstate(slices.Concat(tiny, fault.set)...)).Wire()
			sink := sim.Sink
			sim.Sink = func(cause *event.Event, out []event.Event) ([]event.Event, error) {
				planted := *cause
				if !fault.plant(t, &planted) {
					return out, nil
				}
				return sink(&planted, out)
			}
			if err := bus.InMemory(t.Context(), sim); err != nil {
				t.Fatal(err)
			}

			verdict := store.Result().Migration
			for _, got := range verdict.Requirements {
				if got.ID == fault.requirement && (got.Passed || !strings.Contains(got.Evidence, fault.evidence)) {
					t.Errorf("want %s to fail with %q, got %+v", got.ID, fault.evidence, got)
				}
			}
		})
	}
}
