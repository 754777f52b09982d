package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/migration"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/scenarios/internal/note"
)

// layers judges the small domain by what its source sent, what its models built, and the inventories of its store.
type layers struct {
	promises *plan.Layers
	calendar *calendar.Calendar
	faults   struct{ quality, privacy finding }

	// tonight is the last night that has landed.
	tonight int
	ids     map[string]bool
	// erased has the night on which each person asked for it. original has the source's first columns, and added any that came later.
	erased   map[string]int
	original note.Columns
	added    string
	// models counts those that have been built, each of which reads personal data. held has the nights on which one failed an assertion.
	models int
	held   []int
	// before is the inventory of a night's first pass, and last the latest of all.
	before, last   *note.Warehouse
	reruns, probed int
}

func newLayers(promises *plan.Layers, in *calendar.Calendar) layers {
	return layers{promises: promises, calendar: in, ids: map[string]bool{}, erased: map[string]int{}, last: &note.Warehouse{}}
}

func (l *layers) landed(night int, source *note.Source) {
	l.tonight = night
	for _, id := range source.Erase {
		l.erased[id] = night
	}
	for _, row := range source.Rows {
		if l.ids[row.Customer] = true; l.original == nil {
			l.original = row.Columns
		}
		for column := range row.Columns {
			if _, known := l.original[column]; !known {
				l.added = max(l.added, column)
			}
		}
	}
}

func (l *layers) built(night, task int, model *note.Model) {
	if l.models++; !model.Asserted {
		l.faults.quality.add("unasserted", "%s was built with no assertions for %s", note.Tasks[task], l.calendar.Label(night))
	}
	if model.Failure != "" && !slices.Contains(l.held, night) {
		l.held = append(l.held, night)
	}
	if slices.ContainsFunc(people(&model.Tables), func(person string) bool { return l.ids[person] }) {
		l.faults.privacy.add("raw", "%s has a raw customer id for %s", note.Tasks[task], l.calendar.Label(night))
	}
}

func people(t *note.Tables) (all []string) {
	for _, sale := range slices.Concat(t.Staging, t.Links) {
		all = append(all, sale.Person)
	}
	for _, hub := range t.Hubs {
		all = append(all, hub.Key)
	}
	for _, satellite := range t.Satellites {
		all = append(all, satellite.Person)
	}
	return all
}

func (l *layers) inspect(w *note.Warehouse) {
	tonight := l.calendar.Label(l.tonight)
	if l.last = w; w.Pass == 1 {
		l.before = w
		return
	}
	if l.reruns++; !reflect.DeepEqual(l.before.Tables, w.Tables) {
		l.faults.quality.add("rerun", "the night of %s, run twice, left other tables", tonight)
	}
	age := func(night int) calendar.Span { return calendar.Span(l.tonight-night) * calendar.Day }
	if slices.ContainsFunc(w.Landing, func(r note.Raw) bool { return age(r.Night) > l.promises.Landing }) ||
		slices.ContainsFunc(w.Staging, func(r note.Sale) bool { return age(r.Night) > l.promises.Staging }) {
		l.faults.privacy.add("retention", "rows were past their retention on %s", tonight)
	}
	if len(w.Log) != l.models {
		l.faults.privacy.add("log", "%s of %s of personal data were in the log on %s", words.Number(len(w.Log)), words.Count(l.models, "read"), tonight)
	}
	l.probed = 0
	for _, id := range slices.Sorted(maps.Keys(l.erased)) {
		if age(l.erased[id]) >= l.promises.Landing {
			if l.probed++; recovers(w, id) {
				l.faults.privacy.add("erasure", "%s, erased on %s, could still be found on %s", id, l.calendar.Label(l.erased[id]), tonight)
			}
		}
	}
}

// recovers looks for a person as someone would who has the id and all of the warehouse: in the clear, and under every key that is left.
func recovers(w *note.Warehouse, id string) bool {
	names := map[string]bool{id: true}
	for _, key := range w.Keys {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(id))
		names[fmt.Sprintf("%.8x", mac.Sum(nil))] = true
	}
	return slices.ContainsFunc(w.Landing, func(r note.Raw) bool { return r.Customer == id }) || slices.ContainsFunc(w.Hubs, func(h note.Hub) bool { return names[h.Key] })
}

func (l *layers) quality() migration.Requirement {
	f := &l.faults.quality
	for _, fact := range l.last.Mart {
		if fact.Cents < 0 || slices.Contains(l.held, fact.Night) {
			f.add("published", "the mart of %s was published with sales below zero", l.calendar.Label(fact.Night))
		}
		if _, has := fact.Columns[l.added]; has {
			f.add("column", "the new column %s reached the mart of %s", l.added, l.calendar.Label(fact.Night))
		}
	}
	switch {
	case l.reruns == 0:
		f.add("unseen", "no night was run twice, so there is no evidence")
	case l.last.Mart == nil:
		f.add("unseen", "no mart was ever published, so there is no evidence")
	case l.added != "" && !slices.ContainsFunc(l.last.Satellites, func(s note.Satellite) bool { return s.Columns[l.added] != "" }):
		f.add("lost", "the new column %s reached no satellite", l.added)
	}
	return f.judge("R6", "bad models are held back, reruns change nothing, and new columns reach no mart",
		"assertions ran before all %s, and held back %s; %s run twice left the same tables; the new column %q is in a satellite and in no mart",
		words.Count(l.models, "build"), words.Count(len(l.held), "night"), words.Count(l.reruns, "night"), l.added)
}

func (l *layers) privacy() migration.Requirement {
	f := &l.faults.privacy
	// If the search cannot find those who stay, it proves nothing of those who left.
	if !slices.ContainsFunc(slices.Sorted(maps.Keys(l.ids)), func(id string) bool { return recovers(&note.Warehouse{Keys: l.last.Keys, Tables: l.last.Tables}, id) }) {
		f.add("blind", "no customer at all can be found by a key, so the search for erased ones proves nothing")
	}
	if l.probed == 0 {
		f.add("unseen", "the calendar ends before landing has expired for anyone who was erased, so there is no evidence")
	}
	return f.judge("R7", "no raw id passes landing, erasure and retention hold, and reads are logged",
		"no id of %s is past landing; none of %s whose landing has expired can be found under any key; retention held in %s; all %s are logged",
		words.Count(len(l.ids), "customer"), words.Count(l.probed, "erased customer"), words.Count(l.reruns, "check"), words.Count(len(l.last.Log), "read"))
}
