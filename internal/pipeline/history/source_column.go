package history

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/fold"
)

// sources numbers the names in the source column as they first appear.
type sources struct {
	names []string
	// Both maps index names.
	asWritten, lowerCase map[string]int32
}

func newSources() *sources {
	return &sources{asWritten: map[string]int32{}, lowerCase: map[string]int32{}}
}

// number returns the number of a source. It refuses two names that differ only in case: one is likely a typing error,
// and would become a source for which all other periods wait in vain.
func (s *sources) number(rows *delimited.Reader, written string) (int32, error) {
	if number, ok := s.asWritten[written]; ok {
		return number, nil
	}

	written = strings.Clone(written)
	name := norm.NFKC.String(written)
	key := fold.Case(name)
	number, ok := s.lowerCase[key]
	if !ok {
		number = int32(len(s.names))
		s.names = append(s.names, name)
		s.lowerCase[key] = number
	}

	if s.names[number] != name {
		return 0, rows.Errorf(rows.Line(),
			"source %s differs only in case from %s on an earlier line: spell them alike, or rename one",
			delimited.Quote(written), delimited.Quote(s.names[number]))
	}
	s.asWritten[written] = number
	return number, nil
}

// sort gives h the names that its lines have, in order, and renumbers the lines to match.
// A source whose every file was left out is dropped, or else every period would wait for it in vain.
func (s *sources) sort(h *History) {
	used := make([]bool, len(s.names))
	for i := range h.Lines {
		used[h.Lines[i].Source] = true
	}

	h.Sources = nil
	for number, name := range s.names {
		if used[number] {
			h.Sources = append(h.Sources, name)
		} else {
			h.Notes = append(h.Notes, "left out the source "+delimited.Quote(name)+", of which no line is left")
		}
	}
	slices.Sort(h.Sources)

	places := make([]int, len(s.names))
	for number, name := range s.names {
		places[number], _ = slices.BinarySearch(h.Sources, name)
	}
	for i := range h.Lines {
		h.Lines[i].Source = int32(places[h.Lines[i].Source])
	}
}
