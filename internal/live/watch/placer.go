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

	// places has an entry for each file of the latest listing, in order of name.
	places []place
	// notes and doubt are those of the latest history.Placement.
	notes []string
	doubt error
}

// place is what a name stands for.
type place struct {
	name   string
	period calendar.Time
	isData bool
	// isFixed is set once the name has been reported. Its place then stays, for as long as it is listed.
	isFixed bool
}

// update places the files of a listing, which are in order of name, unless their names are those of the last one.
func (p *placer) update(files []file) error {
	if slices.EqualFunc(p.places, files, func(at place, f file) bool { return at.name == f.name }) {
		return nil
	}

	// Where two names disagree on the order of day and month, the older one is believed.
	byAge := make([]int, len(files))
	for i := range byAge {
		byAge[i] = i
	}
	slices.SortStableFunc(byAge, func(a, b int) int { return cmp.Compare(files[a].modified, files[b].modified) })
	names := make([]string, len(files))
	for rank, i := range byAge {
		names[rank] = files[i].name
	}

	placement, err := history.PlacePaths(names, p.location, p.labels)
	if err != nil {
		return err
	}

	places := make([]place, len(files))
	for rank, placed := range placement.Paths {
		at := place{name: names[rank], period: placed.Period, isData: placed.LeftOut == nil}
		if before := p.find(at.name); before != nil && before.isFixed {
			at = *before
		}
		places[byAge[rank]] = at
	}
	p.places = places
	p.notes = placement.Notes
	p.doubt = placement.Doubt
	return nil
}

// find returns nil for a name that the latest listing did not have.
func (p *placer) find(name string) *place {
	i, isFound := slices.BinarySearchFunc(p.places, name, func(at place, name string) int {
		return cmp.Compare(at.name, name)
	})
	if !isFound {
		return nil
	}
	return &p.places[i]
}

// object returns a file of the latest listing as an object, unless it is left out.
func (p *placer) object(f file) (object Object, isData bool) {
	at := p.find(f.name)
	return Object{
		// The reports share this string, and the listing's own can be freed.
		Name:     at.name,
		Period:   at.period,
		Bytes:    f.bytes,
		Modified: f.modified,
		Stamp:    f.stamp,
		IsMarker: history.IsMarker(f.name),
	}, at.isData
}

// fix keeps the periods of some objects of the latest listing from changing.
func (p *placer) fix(objects []Object) {
	for _, o := range objects {
		p.find(o.Name).isFixed = true
	}
}
