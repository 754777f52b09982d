package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// layers judges the layered domain by what its source sent, what its models built, and the inventories of its store.
type layers struct {
	promises *plan.Layers
	calendar *calendar.Calendar
	faults   struct{ quality, privacy finding }

	// tonight is the last night that has landed, and bad has those on which the source sent an amount below zero.
	tonight int
	bad     map[int]bool
	ids     map[string]bool
	// erased has the night on which each person asked for it.
	erased map[string]int
	// original has the columns of the source's first row, and added names a column that came later.
	original payload.Columns
	added    string

	// models counts those that have been built, and reads has their reads of personal data, one for each.
	models int
	reads  map[payload.Read]int
	// held has the nights on which a model failed an assertion, and metBad says that a bad night was built at all.
	held   map[int]bool
	metBad bool

	// before is the inventory of a night's first pass, and last the latest inventory of all.
	before, last *payload.Warehouse
	// reruns counts the nights that were built twice, and probed the erased customers that were last searched for.
	reruns, probed int
}

func newLayers(promises *plan.Layers, in *calendar.Calendar) layers {
	return layers{
		promises: promises,
		calendar: in,
		bad:      map[int]bool{},
		ids:      map[string]bool{},
		erased:   map[string]int{},
		reads:    map[payload.Read]int{},
		held:     map[int]bool{},
		last:     &payload.Warehouse{},
	}
}

func (l *layers) landed(night int, source *payload.Source) {
	l.tonight = night
	for _, id := range source.Erase {
		l.erased[id] = night
	}

	for _, row := range source.Rows {
		l.ids[row.Customer] = true
		if strings.HasPrefix(row.Amount, "-") {
			l.bad[night] = true
		}

		if l.original == nil {
			l.original = row.Columns
		}
		for column := range row.Columns {
			if _, known := l.original[column]; !known {
				l.added = max(l.added, column)
			}
		}
	}
}

func (l *layers) built(night, task int, model *payload.Model) {
	name := payload.Tasks[task]
	l.models++
	l.reads[payload.Read{Night: night, Task: name}]++
	l.metBad = l.metBad || l.bad[night]

	if !model.Asserted {
		l.faults.quality.first("such builds", "%s was built with no assertions for %s", name, l.calendar.Label(night))
	}
	if model.Failure != "" {
		l.held[night] = true
	}
	if holdsAny(&model.Tables, l.ids) {
		l.faults.privacy.first("builds with one", "%s has a raw customer id for %s", name, l.calendar.Label(night))
	}
}

// holdsAny reports whether one of some names is anywhere in the tables: as a key, or in a column.
func holdsAny(t *payload.Tables, names map[string]bool) bool {
	inColumns := func(columns payload.Columns) bool {
		for _, value := range columns {
			if names[value] {
				return true
			}
		}
		return false
	}
	inHub := func(h payload.Hub) bool { return names[h.Key] }
	inSale := func(s payload.Sale) bool { return names[s.Person] || inColumns(s.Columns) }
	inSatellite := func(s payload.Satellite) bool { return names[s.Person] || inColumns(s.Columns) }
	inFact := func(f payload.Fact) bool { return inColumns(f.Columns) }

	return slices.ContainsFunc(t.Hubs, inHub) ||
		slices.ContainsFunc(t.Staging, inSale) ||
		slices.ContainsFunc(t.Links, inSale) ||
		slices.ContainsFunc(t.Satellites, inSatellite) ||
		slices.ContainsFunc(t.Mart, inFact)
}

// inspect takes in an inventory. A night that is built twice has one after each pass.
func (l *layers) inspect(w *payload.Warehouse) {
	l.last = w
	if w.Pass == 1 {
		l.before = w
		return
	}

	l.reruns++
	tonight := l.calendar.Label(l.tonight)
	if !reflect.DeepEqual(l.before.Tables, w.Tables) {
		l.faults.quality.first("such nights", "the night of %s, run twice, left other tables", tonight)
	}
	if holdsAny(&w.Tables, l.ids) {
		l.faults.privacy.first("checks that found one",
			"the warehouse held a raw customer id past landing on %s", tonight)
	}

	l.inspectRetention(w)
	l.inspectLog(w)
	l.inspectErasures(w)
}

func (l *layers) age(night int) calendar.Span { return calendar.Span(l.tonight-night) * calendar.Day }

func (l *layers) inspectRetention(w *payload.Warehouse) {
	tonight := l.calendar.Label(l.tonight)
	if slices.ContainsFunc(w.Landing, func(r payload.Raw) bool { return l.age(r.Night) > l.promises.Landing }) {
		l.faults.privacy.first("checks of landing", "landing had rows past their retention on %s", tonight)
	}
	if slices.ContainsFunc(w.Staging, func(r payload.Sale) bool { return l.age(r.Night) > l.promises.Staging }) {
		l.faults.privacy.first("checks of staging", "staging had rows past their retention on %s", tonight)
	}
}

// inspectLog looks for each read's own line, since another read's line is no record of it.
func (l *layers) inspectLog(w *payload.Warehouse) {
	unlogged := maps.Clone(l.reads)
	logged := 0
	for _, line := range w.Log {
		if unlogged[line] > 0 {
			unlogged[line]--
			logged++
		}
	}

	if logged < l.models {
		l.faults.privacy.worst("checks of the log", float64(l.models-logged),
			"%s of %s of personal data were in the log on %s",
			words.Number(logged), words.Count(l.models, "read"), l.calendar.Label(l.tonight))
	}
}

func (l *layers) inspectErasures(w *payload.Warehouse) {
	l.probed = 0
	for _, id := range slices.Sorted(maps.Keys(l.erased)) {
		if l.age(l.erased[id]) < l.promises.Landing {
			continue
		}

		l.probed++
		inLanding := slices.ContainsFunc(w.Landing, func(r payload.Raw) bool { return r.Customer == id })
		if inLanding || canIdentify(w, id) {
			l.faults.privacy.first("such finds", "%s, erased on %s, could still be found on %s",
				id, l.calendar.Label(l.erased[id]), l.calendar.Label(l.tonight))
		}
	}
}

// canIdentify searches the layers past landing as someone would who has a person's id and the whole warehouse: for the
// id itself, and for its pseudonym under every key that is left.
func canIdentify(w *payload.Warehouse, id string) bool {
	names := map[string]bool{id: true}
	for _, key := range w.Keys {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(id))
		names[fmt.Sprintf("%.8x", mac.Sum(nil))] = true
	}
	return holdsAny(&w.Tables, names)
}

// judgeQuality judges R6.
func (l *layers) judgeQuality() rehearsal.Requirement {
	f := &l.faults.quality
	for _, fact := range l.last.Mart {
		night := l.calendar.Label(fact.Night)
		if l.bad[fact.Night] || fact.Cents < 0 {
			f.first("such rows", "the mart of %s was published, from sales below zero", night)
		} else if l.held[fact.Night] {
			f.first("rows that were not held back",
				"the mart of %s was published, although an assertion had failed", night)
		}
		if _, has := fact.Columns[l.added]; has {
			f.first("rows with it", "the new column %s reached the mart of %s", l.added, night)
		}
	}

	hasAdded := func(s payload.Satellite) bool { return s.Columns[l.added] != "" }
	switch {
	case l.reruns == 0:
		f.once("no night was run twice, so there is no evidence")
	case l.last.Mart == nil:
		f.once("no mart was ever published, so there is no evidence")
	case !l.metBad:
		f.once("no night with bad rows was built, so there is no evidence")
	case l.added == "":
		f.once("the source never added a column, so there is no evidence")
	case !slices.ContainsFunc(l.last.Satellites, hasAdded):
		f.once("the new column %s reached no satellite", l.added)
	}

	held := fmt.Sprintf("assertions ran before all %s, and held back %s; %s run twice left the same tables; "+
		"the new column %q is in a satellite and in no mart",
		words.Count(l.models, "build"), words.Count(len(l.held), "night"), words.Count(l.reruns, "night"), l.added)
	return f.judge("R6", "bad models are held back, reruns change nothing, and new columns reach no mart", held)
}

// judgePrivacy judges R7.
func (l *layers) judgePrivacy() rehearsal.Requirement {
	f := &l.faults.privacy

	// If the search cannot find those who stay, it proves nothing of those who left.
	isFound := func(id string) bool { return canIdentify(l.last, id) }
	if !slices.ContainsFunc(slices.Sorted(maps.Keys(l.ids)), isFound) {
		f.once("no customer at all can be found by a key, so the search for erased ones proves nothing")
	}
	if l.probed == 0 {
		f.once("the calendar ends before landing has expired for anyone who was erased, so there is no evidence")
	}

	held := fmt.Sprintf("no id of %s is past landing; "+
		"none of %s whose landing has expired can be found under any key; retention held in %s; all %s are logged",
		words.Count(len(l.ids), "customer"), words.Count(l.probed, "erased customer"),
		words.Count(l.reruns, "check"), words.Count(len(l.last.Log), "read"))
	return f.judge("R7", "no raw id passes landing, erasure and retention hold, and reads are logged", held)
}
