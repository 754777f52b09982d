package history

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// sample counts names, and keeps a few to show.
type sample struct {
	count int
	first []string
}

func (s *sample) add(name string) {
	const shown = 3
	s.count++
	if len(s.first) < shown {
		s.first = append(s.first, name)
	}
}

func (s sample) String() string {
	var items []string
	for _, name := range s.first {
		items = append(items, delimited.Quote(name))
	}
	if more := s.count - len(s.first); more > 0 {
		items = append(items, words.Number(more)+" more")
	}
	return words.List(items, "and")
}

// appendNote adds a note that the names were left out, if there are any.
func (s sample) appendNote(notes []string, noun, why string) []string {
	if s.count == 0 {
		return notes
	}
	return append(notes, fmt.Sprintf("left out %s %s: %s", words.Count(s.count, noun), why, s))
}
