package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/internal/text/words"
)

// readHistories returns a recording for each source, empty where it has none.
func (d *draft) readHistories(zone *time.Location) ([]recording, error) {
	for i := range d.Sources {
		if s := &d.Sources[i]; s.Arrivals != "" && s.Arrivals != "-" && !filepath.IsAbs(s.Arrivals) {
			s.Arrivals = filepath.Join(filepath.Dir(d.result.path), s.Arrivals)
		}
	}
	if d.with.Arrivals != "" {
		if err := d.substitute(zone); err != nil {
			return nil, err
		}
	}
	recordings := make([]recording, len(d.Sources))
	for i := 0; i < len(d.Sources); i++ {
		s, path := &d.Sources[i], at("sources", i)
		if s.Arrivals == "" {
			continue
		}
		h, err := d.readHistory(path, s, zone)
		if err != nil {
			return nil, err
		}
		recordings[i] = recording{h, slices.IndexFunc(h.Sources, func(name string) bool { return cmp.Or(name, defaultSource) == s.Name })}
		switch {
		case len(h.Sources) == 1:
			recordings[i].source, s.Name = allSources, cmp.Or(s.Name, h.Sources[0])
		case s.Name == "" && len(d.Sources) == 1:
			// One source with no name stands for all that the history has.
			d.Sources, recordings = slices.Repeat(d.Sources, len(h.Sources)), nil
			for source, name := range h.Sources {
				d.Sources[source].Name, recordings = name, append(recordings, recording{h, source})
			}
			return recordings, nil
		case recordings[i].source < 0:
			return nil, d.Errorf(path+".name", "%s has no source %.60q: %s", displayName(s.Arrivals), s.Name, suggest.Hint(s.Name, h.Sources))
		}
	}
	return recordings, nil
}

// substitute puts the history of --arrivals in place of the sources that it is of.
func (d *draft) substitute(zone *time.Location) error {
	h, err := d.readHistory("", &plan.Source{Arrivals: d.with.Arrivals}, zone)
	if err != nil && len(d.Sources) > 1 {
		return err
	}
	var chosen, recorded []*plan.Source
	for i := range d.Sources {
		if s := &d.Sources[i]; len(d.Sources) == 1 || slices.Contains(h.Sources, s.Name) {
			chosen = append(chosen, s)
		} else if s.Arrivals != "" {
			recorded = append(recorded, s)
		}
	}
	if len(chosen) == 0 && len(recorded) != 1 {
		return d.Errorf("sources", "the scenario has several sources, and nothing says which of them %s replaces: "+
			"give it a source column, or use --set sources.NAME.arrivals=FILE", displayName(d.with.Arrivals))
	} else if len(chosen) == 0 {
		chosen = recorded
	}
	for _, s := range chosen {
		s.Arrivals, s.Draw, s.Feed, s.Meters, s.ListingZone, s.DateOrder = d.with.Arrivals, nil, nil, nil, "", ""
	}
	return err
}

func (d *draft) readHistory(path string, s *plan.Source, zone *time.Location) (*history.History, error) {
	s.ListingZone, s.DateOrder = cmp.Or(d.with.ListingTimezone, s.ListingZone), cmp.Or(d.with.DateOrder, s.DateOrder)
	options := history.Options{Zone: zone, ListingZone: zone, DateOrder: s.DateOrder, Every: d.Calendar.Every}
	var err error
	if s.ListingZone != "" {
		if options.ListingZone, err = d.zone(path+".listing_timezone", s.ListingZone); err != nil {
			return nil, err
		}
	}
	h, err := d.histories.history(s.Arrivals, options)
	if unopened, ok := errors.AsType[*fs.PathError](err); ok && unopened.Op == "open" {
		if s.Arrivals == d.with.Arrivals {
			return nil, fmt.Errorf("--arrivals: %w; %s", err, suggest.File(s.Arrivals))
		}
		return nil, d.Errorf(path+".arrivals", "%w; paths are relative to the scenario file: %s", err, suggest.File(s.Arrivals))
	}
	return h, err
}

// describeHistories notes what was understood of each history, and refuses a calendar that holds none of it.
func (d *draft) describeHistories(recordings []recording) error {
	in, inside := d.result.plan.Calendar, map[*history.History]int{}
	for i, r := range recordings {
		if r.history != nil {
			inside[r.history] += len(d.Sources[i].Record.Arrivals)
		}
	}
	for i, r := range recordings {
		count, fresh := inside[r.history]
		if !fresh {
			continue
		}
		delete(inside, r.history)
		name, span := displayName(d.Sources[i].Arrivals), in.Label(0)+" to "+in.Label(in.Len()-1)
		if count == 0 && len(d.Sources) == 1 {
			return d.Errorf("calendar.from", "%s has nothing from %s: check from and to", name, span)
		}
		note := fmt.Sprintf("%s, read as %s: %s in %s, %s (%s)", name, cmp.Or(r.history.Format, "a table"), words.Count(count, "arrival"), words.Count(in.Len(), string(in.Every())), span, in.Zone())
		if left := len(r.history.Lines) - count; left > 0 {
			note += fmt.Sprintf("; %s outside of them left out", words.Number(left))
		}
		d.result.notes = append(append(d.result.notes, note), r.history.Notes...)
		d.result.notes = append(d.result.notes, r.history.Overlaps(in)...)
		d.result.warnings = append(d.result.warnings, r.history.Warnings...)
		if warning := r.history.BulkCopy(in); warning != "" {
			d.result.warnings = append(d.result.warnings, name+": "+warning)
		}
	}
	return nil
}
