package watch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// settler turns listings into reports. It has no clock and does no I/O.
type settler struct {
	settle time.Duration
	// known holds what has been counted, in order of name. A map would take twice the memory.
	known []version
	// waiting holds what the latest good listing showed as new or changed, and has not been reported.
	waiting map[string]sighting

	// hasListed is set once a listing was good.
	hasListed  bool
	catchingUp bool
}

// version is the stamp with which a name was counted.
type version struct{ name, stamp string }

// sighting is a version that has not been reported yet.
type sighting struct {
	Object
	// since is the end of the first listing that showed this version.
	since time.Time
	// fromStart is set if that was the first good listing.
	fromStart bool
	// isSteady is set once the version has stood still for long enough. Only a marker then goes on waiting.
	isSteady bool
}

func newSettler(settle time.Duration, known map[string]string) *settler {
	s := &settler{settle: settle, catchingUp: true}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		s.known = append(s.known, version{name: name, stamp: known[name]})
	}
	return s
}

// fail takes note of a listing that failed.
func (s *settler) fail(err error) Report {
	s.catchingUp = false
	return Report{Err: err}
}

// step takes the files of a good listing in order of name, and returns one report or two. place gives a file's object,
// if the file is data.
func (s *settler) step(files []file, place func(file) (Object, bool), began, ended time.Time) []Report {
	isFirst := !s.hasListed
	changed, gone := s.compare(files)
	s.waiting = s.sightings(changed, place, began, ended)
	s.hasListed = true

	old, news := s.takeSettled()
	s.count(slices.Concat(old, news))
	s.catchingUp = s.catchingUp && s.awaitsStart()

	var reports []Report
	if isFirst || len(old) > 0 {
		reports = append(reports, Report{Arrived: old, FromStart: true, CatchingUp: s.catchingUp})
	}
	if len(reports) == 0 || len(news) > 0 {
		reports = append(reports, Report{Arrived: news, CatchingUp: s.catchingUp})
	}

	reports[0].Gone = gone
	if len(s.waiting) == 0 {
		reports[len(reports)-1].WholeAt = calendar.TimeOf(began)
		// A map keeps its size, and the first listing may have been large.
		s.waiting = nil
	}
	return reports
}

// compare returns the files whose versions are not known. It forgets the names that a listing lacks, and returns those.
func (s *settler) compare(files []file) (changed []file, gone []string) {
	kept := s.known[:0]
	for _, v := range s.known {
		for len(files) > 0 && files[0].name < v.name {
			changed = append(changed, files[0])
			files = files[1:]
		}
		if len(files) == 0 || files[0].name != v.name {
			gone = append(gone, v.name)
			continue
		}

		if files[0].stamp != v.stamp {
			changed = append(changed, files[0])
		}
		files = files[1:]
		kept = append(kept, v)
	}

	clear(s.known[len(kept):])
	s.known = kept
	return append(changed, files...), gone
}

// count makes versions known.
func (s *settler) count(objects []Object) {
	byName := func(a, b version) int { return cmp.Compare(a.name, b.name) }
	var added []version
	for _, o := range objects {
		v := version{name: o.Name, stamp: o.Stamp}
		if i, isKnown := slices.BinarySearchFunc(s.known, v, byName); isKnown {
			s.known[i].stamp = v.stamp
		} else {
			added = append(added, v)
		}
	}

	if len(added) > 0 {
		s.known = slices.Concat(s.known, added)
		slices.SortFunc(s.known, byName)
	}
}

// sightings returns the versions of the files that are data, and whether they stand still.
func (s *settler) sightings(files []file, place func(file) (Object, bool), began, ended time.Time) map[string]sighting {
	found := map[string]sighting{}
	for _, f := range files {
		object, isData := place(f)
		if !isData {
			continue
		}

		seen := s.waiting[f.name]
		if seen.Stamp == f.stamp {
			// The time counts from the end of one listing to the start of the other, since a listing takes a while.
			seen.isSteady = began.Sub(seen.since) >= s.settle
		} else {
			// A listing may pass a folder just before a file lands, and then meet the marker that follows the file.
			// Only a later listing is sure to show all that came before the marker.
			seen = sighting{since: ended, fromStart: !s.hasListed, isSteady: s.settle == 0 && !object.IsMarker}
		}
		seen.Object = object
		found[f.name] = seen
	}
	return found
}

// takeSettled ends the wait of what has settled, and returns it: what the first listing showed, and what came later.
func (s *settler) takeSettled() (old, news []Object) {
	unsettled := map[calendar.Time]bool{}
	hasNews := map[calendar.Time]bool{}
	for _, seen := range s.waiting {
		if !seen.IsMarker && !seen.isSteady {
			unsettled[seen.Period] = true
		}
		if !seen.IsMarker && !seen.fromStart {
			hasNews[seen.Period] = true
		}
	}

	for name, seen := range s.waiting {
		// A marker must not be reported before a file of its period, so it becomes news with that file.
		if seen.IsMarker && hasNews[seen.Period] {
			seen.fromStart = false
			s.waiting[name] = seen
		}
		if !seen.isSteady || seen.IsMarker && unsettled[seen.Period] {
			continue
		}

		delete(s.waiting, name)
		if seen.fromStart {
			old = append(old, seen.Object)
		} else {
			news = append(news, seen.Object)
		}
	}

	sortArrivals(old)
	sortArrivals(news)
	return old, news
}

// awaitsStart reports whether anything of the first listing is still waiting. After one Settle nothing is, since
// each version has by then settled or been replaced.
func (s *settler) awaitsStart() bool {
	for _, seen := range s.waiting {
		if seen.fromStart {
			return true
		}
	}
	return false
}

// nextLook returns the first time at which a listing could find something settled, or zero if nothing is waiting.
func (s *settler) nextLook() time.Time {
	var first time.Time
	for _, seen := range s.waiting {
		at := seen.since.Add(s.settle)
		if !seen.isSteady && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// sortArrivals orders objects by time and then by name, with the markers last.
func sortArrivals(objects []Object) {
	slices.SortFunc(objects, func(a, b Object) int {
		switch {
		case a.IsMarker == b.IsMarker:
			return cmp.Or(cmp.Compare(a.Modified, b.Modified), cmp.Compare(a.Name, b.Name))
		case a.IsMarker:
			return 1
		}
		return -1
	})
}
