package waves

import (
	"path"

	"github.com/hatbus/hatbus/internal/migration/ssis"
)

// search visits packages breadth first, each once, and keeps the reason for which each was first found.
type search struct {
	reasons map[*Package]string
	queue   []*Package
}

func newSearch() *search {
	return &search{reasons: map[*Package]string{}}
}

func (s *search) has(p *Package) bool {
	_, found := s.reasons[p]
	return found
}

func (s *search) add(reason string, packages ...*Package) {
	for _, p := range packages {
		if p != nil && !s.has(p) {
			s.reasons[p] = reason
			s.queue = append(s.queue, p)
		}
	}
}

// run visits what has been added, and what the visits add.
func (s *search) run(visit func(*Package)) {
	for len(s.queue) > 0 {
		p := s.queue[0]
		s.queue = s.queue[1:]
		visit(p)
	}
}

// markUnreached follows the calls from the entries. A package that a reached one may start unseen stays live, in doubt.
func (s *survey) markUnreached(entries []*Package) {
	byFolder := map[string][]*Package{}
	for _, p := range s.Packages {
		byFolder[path.Dir(p.Path)] = append(byFolder[path.Dir(p.Path)], p)
	}

	reached := newSearch()
	var visited []*Package
	followCalls := func(p *Package) {
		visited = append(visited, p)
		// A copy stands for its original, which is the one that moves.
		reached.add(reached.reasons[p], p.original)
		reached.add(reached.reasons[p], p.callees...)
	}
	reached.add("", entries...)
	reached.run(followCalls)

	for i := 0; i < len(visited) && len(visited) < len(s.Packages); i++ {
		p := visited[i]
		doubt := "no entry is known to lead to it, but " + p.Path + " may start it"
		reached.add(doubt, p.possibleCallees...)

		switch p.hidden {
		case ssis.HidesCalls:
			reached.add(doubt, s.Packages...)
		case ssis.HidesProjectCalls:
			reached.add(doubt, byFolder[path.Dir(p.Path)]...)
			delete(byFolder, path.Dir(p.Path))
		}
		reached.run(followCalls)
	}

	for _, p := range s.live() {
		if reached.has(p) {
			p.Why = reached.reasons[p]
			p.InDoubt = p.Why != ""
		} else {
			p.Status = Unreached
		}
	}
}
