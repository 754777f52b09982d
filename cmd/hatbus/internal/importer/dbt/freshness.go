package dbt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// freshness says how old a source's newest row may be.
type freshness struct {
	WarnAfter  age `json:"warn_after"`
	ErrorAfter age `json:"error_after"`
}

type age struct {
	Count  float64 `json:"count"`
	Period string  `json:"period"`
}

// span is 0 for an age that is not set.
func (a age) span() calendar.Span {
	seconds := map[string]float64{"minute": 60, "hour": 3600, "day": 86400}
	return spanOfSeconds(a.Count * seconds[a.Period])
}

// limit is the age at which dbt first complains, or 0 if it never does.
func (f freshness) limit() calendar.Span { return cmp.Or(f.WarnAfter.span(), f.ErrorAfter.span()) }

// look is what "dbt source freshness" found of one source.
type look struct {
	ID       string    `json:"unique_id"`
	Status   string    `json:"status"`
	Seconds  *float64  `json:"max_loaded_at_time_ago_in_s"`
	Criteria freshness `json:"criteria"`
	At       stamp     `json:"snapshotted_at"`
}

// readLooks returns the looks at each source, by its id. It leaves out those whose query failed, and copies.
func readLooks(paths []string) (map[string][]look, error) {
	looks := map[string][]look{}
	for _, path := range paths {
		var file struct {
			Results []look `json:"results"`
		}
		if err := decode(path, &file); err != nil {
			return nil, err
		}

		for _, found := range file.Results {
			isSame := func(other look) bool { return other.At.Equal(found.At.Time) }
			if found.Seconds != nil && !slices.ContainsFunc(looks[found.ID], isSame) {
				looks[found.ID] = append(looks[found.ID], found)
			}
		}
	}
	return looks, nil
}

// freshnessOf returns a source's limits. If the manifest has none, it returns those that a look went by.
func (p *project) freshnessOf(source *node) freshness {
	looks := p.looks[source.id]
	if source.Freshness.limit() == 0 && len(looks) > 0 {
		return looks[0].Criteria
	}
	return source.Freshness
}

// describeFreshness returns a comment on a source's limits, and on how it kept to them.
func (p *project) describeFreshness(source *node) string {
	var parts []string
	limits := p.freshnessOf(source)
	if after := limits.WarnAfter.span(); after > 0 {
		parts = append(parts, fmt.Sprint("freshness warns after ", after))
	}
	if after := limits.ErrorAfter.span(); after > 0 {
		parts = append(parts, fmt.Sprint("freshness fails after ", after))
	}

	looks := p.looks[source.id]
	var oldest calendar.Span
	stale := 0
	for _, l := range looks {
		oldest = max(oldest, spanOfSeconds(*l.Seconds))
		if l.Status != "pass" {
			stale++
		}
	}
	if len(looks) > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s found it stale, at an age of up to %s",
			stale, words.Count(len(looks), "look"), importer.Round(oldest).Rough()))
	}
	return strings.Join(parts, "; ")
}
