package survey

import (
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/words"
)

// spread returns the packages to start with, and all that next leads to.
func spread(start []*Package, next func(*Package) []*Package) map[*Package]bool {
	seen := map[*Package]bool{}
	for len(start) > 0 {
		p := start[0]
		if start = start[1:]; p != nil && !seen[p] {
			seen[p], start = true, append(start, next(p)...)
		}
	}
	return seen
}

// markUnreached lets a copy stand for its original, which is the one that moves.
func (r *Result) markUnreached(entries []int) {
	var start []*Package
	for _, entry := range entries {
		start = append(start, r.Packages[entry])
	}
	reached := spread(start, func(p *Package) []*Package { return append(slices.Clone(p.callees), p.original) })
	for _, p := range r.Packages {
		if p.Status == Live && !reached[p] {
			p.Status = Unreached
		}
		if reached[p] && (p.Error != "" || slices.ContainsFunc(p.Unknown, func(what string) bool { return strings.HasSuffix(what, "chosen at run time") })) {
			r.warn("%s may call packages that are listed as unreached", p.Path)
		}
	}
}

// markUnread works back from the consumers, and from each package that might feed one unseen. A caller writes what its callees do.
func (r *Result) markUnread(consumers []string) {
	writers, callers := map[string][]*Package{}, map[*Package][]*Package{}
	var start []*Package
	for _, p := range r.Packages {
		if p.Status != Live {
			continue
		}
		for _, table := range p.Writes {
			writers[table] = append(writers[table], p)
		}
		for _, callee := range p.callees {
			callers[callee.moves()] = append(callers[callee.moves()], p)
		}
		if len(p.Unknown) > 0 {
			start = append(start, p)
		}
	}
	opaque := len(start)
	var unwritten []string
	for _, name := range tidy(consumers) {
		found := writers[r.spellings[strings.ToLower(name)]]
		if start = append(start, found...); found == nil {
			unwritten = append(unwritten, name)
		}
	}
	if unwritten != nil {
		r.warn("no live package is known to write %s of the consumers' tables, such as %s", words.Number(len(unwritten)), unwritten[0])
	}
	needed := spread(start, func(p *Package) (next []*Package) {
		for _, table := range p.Reads {
			next = append(next, writers[table]...)
			delete(writers, table)
		}
		return append(next, callers[p]...)
	})
	unread := false
	for _, p := range r.Packages {
		if p.Status == Live && !needed[p] {
			p.Status, unread = Unread, true
		}
	}
	if unread && opaque > 0 {
		r.warn("%s something unknown, and so may read what an unread one writes", words.Count(opaque, "package")+words.Pick(opaque, " does", " do"))
	}
}
