package watch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// Place gives one pushed key its Name, Period and IsMarker, as a listing of that key alone would. isData is false for
// a side file. A key that names no period is an error.
func Place(name string, labels history.Options) (object Object, isData bool, err error) {
	placement, err := history.PlacePaths([]string{name}, "the object", labels)
	if err != nil {
		return Object{}, false, err
	}

	placed := placement.Paths[0]
	switch {
	case errors.Is(placed.LeftOut, history.ErrSideFile):
		return Object{}, false, nil
	case placement.Doubt != nil:
		return Object{}, false, placement.Doubt
	case placed.LeftOut != nil:
		return Object{}, false, fmt.Errorf("the object %s %w", delimited.Quote(name), placed.LeftOut)
	}
	return Object{Name: name, Period: placed.Period, IsMarker: history.IsMarker(name)}, true, nil
}

// placer remembers the period of each name in a source. A name's period can depend on the names beside it, so all are
// placed together, and again when they change.
type placer struct {
	location string
	labels   history.Options

	places map[string]place
	// notes and doubt are those of the latest history.Placement.
	notes []string
	doubt error
}

// place is what a name stands for.
type place struct {
	period calendar.Time
	isData bool
	// isFixed is set once the name has been reported. Its place then stays, for as long as it is listed.
	isFixed bool
}

// update places the names of a listing, unless they are those of the last one.
func (p *placer) update(files []file) error {
	if len(files) == len(p.places) && !slices.ContainsFunc(files, p.isNew) {
		return nil
	}

	// Where two names disagree on the order of day and month, the older one is believed.
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.modified, b.modified) })
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.name
	}

	placement, err := history.PlacePaths(names, p.location, p.labels)
	if err != nil {
		return err
	}

	places := make(map[string]place, len(names))
	for i, name := range names {
		at := p.places[name]
		if !at.isFixed {
			at = place{period: placement.Paths[i].Period, isData: placement.Paths[i].LeftOut == nil}
		}
		places[name] = at
	}
	p.places = places
	p.notes = placement.Notes
	p.doubt = placement.Doubt
	return nil
}

func (p *placer) isNew(f file) bool {
	_, isPlaced := p.places[f.name]
	return !isPlaced
}

// object returns a file of the latest listing as an object, unless it is left out.
func (p *placer) object(f file) (object Object, isData bool) {
	at := p.places[f.name]
	return Object{
		Name:     f.name,
		Period:   at.period,
		Bytes:    f.bytes,
		Modified: f.modified,
		Stamp:    f.stamp,
		IsMarker: history.IsMarker(f.name),
	}, at.isData
}

// fix keeps the periods of objects from changing.
func (p *placer) fix(objects []Object) {
	for _, o := range objects {
		p.places[o.Name] = place{period: o.Period, isData: true, isFixed: true}
	}
}
