package fromairflow

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/secret"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// arrival is a chunk that the record shows.
type arrival struct {
	period int
	at     calendar.Time
}

// newSourceName returns a name that no source has yet, in any case.
func (t *translation) newSourceName(wanted string) string {
	wanted = importer.SourceName(secret.Mask(wanted))
	name := wanted
	for n := 2; t.sourceNames[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s_%d", wanted, n)
	}
	t.sourceNames[strings.ToLower(name)] = true
	return name
}

// addOwnSources adds a source for each that the user's history has.
func (t *translation) addOwnSources() {
	if t.history == nil {
		return
	}
	t.notes = append(t.notes, t.history.Notes...)
	t.warnings = t.history.Warnings

	for _, name := range t.history.Sources {
		switch {
		case name != "":
		case len(t.history.Sources) > 1:
			name = "source" // what a scenario calls the lines that name none
		case len(t.assets) == 1:
			name = importer.SourceName(secret.Mask(t.assets[0].label()))
		default:
			name, _, _ = strings.Cut(filepath.Base(t.given.Path), ".")
			name = importer.SourceName(name)
		}
		t.sourceNames[strings.ToLower(name)] = true
		t.ownSources = append(t.ownSources, name)
		t.sources = append(t.sources, t.given.source(name))
	}
}

// source returns the settings of a source that replays the history.
func (a Arrivals) source(name string) importer.Map {
	settings := importer.Map{{Key: "name", Value: name}, {Key: "arrivals", Value: importer.History(a.Path)}}
	if a.ListingZone != "" {
		settings.Add("listing_timezone", a.ListingZone, "")
	}
	if a.DateOrder != "" {
		settings.Add("date_order", a.DateOrder, "")
	}
	return settings
}

func (a *asset) label() string { return cmp.Or(a.Name, a.URI) }

// addAssetSources gives each asset a source: the one of the user's history that is meant for it, or its own events.
func (t *translation) addAssetSources() {
	for i := range t.assets {
		a := &t.assets[i]
		own := slices.IndexFunc(t.ownSources, func(name string) bool { return name == a.Name || name == a.URI })
		if len(t.assets) == 1 && len(t.ownSources) == 1 {
			own = 0
		}
		if own >= 0 {
			t.assetSources = append(t.assetSources, t.ownSources[own])
			t.unknown("Each chunk of %s in your history is taken to be one event of that asset.", t.ownSources[own])
			continue
		}

		name := t.newSourceName(a.label())
		t.assetSources = append(t.assetSources, name)
		t.addEvents(name, a)
		if t.history != nil {
			t.unknown("Your history has no source named %s, so that asset keeps its recorded events.", name)
		}
	}
}

func (t *translation) addEvents(name string, a *asset) {
	var arrivals []arrival
	bases := map[string]bool{}
	undated := 0
	for _, event := range a.events {
		for _, period := range t.periodsOfEvent(event) {
			arrivals = append(arrivals, arrival{period: period, at: calendar.TimeOf(event.At)})
		}
		if period, ok := event.Period(t.clock.zone); ok {
			bases[period.Basis] = true
		} else {
			bases["the time of the event"] = true
			undated++
		}
	}

	if undated > 0 {
		t.unknown("No period is named by %s of the asset %s, so each is taken for the %s in which it came.",
			words.Count(undated, "event"), name, t.periods.Every().Noun())
	}
	comment := fmt.Sprintf("%s, with the period taken from %s",
		words.Count(len(a.events), "asset event"), some(slices.Sorted(maps.Keys(bases))))
	t.addInferredSource(name, arrivals, comment)
}

// addInferredSource adds a source that replays those of some arrivals that lie in the calendar.
func (t *translation) addInferredSource(name string, arrivals []arrival, comment string) {
	before := len(t.draft.Arrivals)
	for _, a := range arrivals {
		if t.holds(a.period) {
			line := importer.Arrival{Source: name, Period: t.periods.Label(a.period), At: a.at.Time()}
			t.draft.Arrivals = append(t.draft.Arrivals, line)
		}
	}

	source := importer.Map{{Key: "name", Value: name}}
	switch {
	case len(t.draft.Arrivals) > before:
		source.Add("arrivals", importer.InferredHistory, comment)
	case len(t.runs) == 0:
		t.unknown("Nothing is recorded of the source %s, so one chunk arrives at the end of each period.", name)
	default:
		source.Add("draw", importer.Line{{Key: "absent", Value: 1}}, "nothing arrived for these periods")
		t.unknown("No arrival is recorded at the source %s, so nothing arrives there.", name)
	}
	t.sources = append(t.sources, source)
}
