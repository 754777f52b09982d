package waves

import (
	"slices"

	"github.com/hatbus/hatbus/internal/migration/ssis"
	"github.com/hatbus/hatbus/internal/migration/tsql"
	"github.com/hatbus/hatbus/internal/text/words"
)

// needSearch works back from the consumers to the packages that they need.
type needSearch struct {
	*search
	callers map[*Package][]*Package
	// followed has the tables whose writers have been added.
	followed map[*table]bool
	// unwritten has the names that are read, and behind which there may be any table.
	unwritten []string
}

// markUnread finds the packages that nothing needs. While something that is needed may read any table, they stay
// live, in doubt.
func (s *survey) markUnread(lines []consumerLine) error {
	consumers, err := s.consumerNames(lines)
	if err != nil {
		return err
	}
	live := s.live()

	needed := &needSearch{search: newSearch(), callers: map[*Package][]*Package{}, followed: map[*table]bool{}}
	for _, p := range live {
		for _, callee := range p.callees {
			mover := callee.representative()
			needed.callers[mover] = append(needed.callers[mover], p)
		}
	}

	s.addConsumers(needed, consumers)
	needed.run(needed.visit)
	for _, p := range live {
		if reason := p.neededBesidesTables(); reason != "" {
			needed.add(reason, p)
		}
	}
	needed.run(needed.visit)

	hiding := slices.DeleteFunc(slices.Clone(live), func(p *Package) bool { return p.hidden < ssis.HidesReads })
	unwritten := sortedSet(needed.unwritten)
	doubt := ""
	switch {
	case len(hiding) > 0:
		doubt = "no consumer is known to need it, but " + hiding[0].Path + " hides what it reads"
	case len(unwritten) > 0:
		doubt = "no consumer is known to need it, but " + unwritten[0] + " may be a view of what it writes"
	}

	for _, p := range live {
		switch {
		case needed.has(p) && p.InDoubt:
			// The doubt about its entry is the one to settle.
		case needed.has(p):
			p.Why = needed.reasons[p]
		case doubt != "":
			p.Why = doubt
			p.InDoubt = true
			s.Unwritten = unwritten
		default:
			p.Status = Unread
			p.InDoubt = false
		}
	}
	if len(needed.reasons) < len(live) {
		s.Hiding = paths(hiding)
	}
	return nil
}

// neededBesidesTables returns a reason to keep a package even if no consumer reads its tables, or "".
func (p *Package) neededBesidesTables() string {
	writesNothing := !slices.ContainsFunc(p.writes, func(t *table) bool { return !t.ignored })
	switch {
	case len(p.Unknown) > 0:
		return "it does something unknown"
	case len(p.found.Effects) > 0:
		return "its task " + p.found.Effects[0]
	case writesNothing && len(p.callees) == 0:
		return "it loads no table, so it is there for something else, such as a check or upkeep"
	default:
		return ""
	}
}

// addConsumers adds the packages that write what the consumers read.
func (s *survey) addConsumers(needed *needSearch, consumers []tsql.Name) {
	used := s.lineage.expand(nil, usage{reads: consumers})
	var unwritten []string
	for _, name := range slices.Concat(used.reads, used.procedures) {
		found := s.catalog.match(name, true)
		explained := s.lineage.describes(name) || s.isSource(name)

		for _, t := range found {
			t.consumed = true
			needed.add("it writes "+t.label+", which a consumer reads", onlyLive(t.writers)...)
			explained = explained || t.described || t.isWritten()
		}
		if !explained {
			unwritten = append(unwritten, name.String())
			continue
		}

		// A name with no database may mean a table in one and a view in another.
		for _, t := range found {
			if !t.described && !t.isWritten() {
				needed.unwritten = append(needed.unwritten, t.label)
			}
		}
	}

	unwritten = sortedSet(unwritten)
	if len(unwritten) > 0 {
		s.warn("no live package is known to write %s of the consumers' tables, such as %s",
			words.Number(len(unwritten)), unwritten[0])
		s.addGap(unwritten, "No live package is known to write some tables of the consumers. Check their spelling, or "+
			"describe them with --lineage or --source.")
	}
	needed.unwritten = append(needed.unwritten, unwritten...)
}

func (s *survey) isSource(name tsql.Name) bool {
	return slices.ContainsFunc(s.options.Sources, func(text string) bool {
		return matchesName(s.catalog.keyOf(tsql.ParseName(text)), s.catalog.keyOf(name), false)
	})
}

// visit adds what a needed package needs. A caller writes what its callees do, so it is needed with them.
func (n *needSearch) visit(p *Package) {
	n.add("it calls "+p.Path, n.callers[p]...)

	for _, t := range p.reads {
		if t.ignored || n.followed[t] {
			continue
		}
		n.followed[t] = true

		n.add("it writes "+t.label+", which "+p.Path+" reads", t.liveWriters()...)
		if !t.described && !t.isWritten() {
			n.unwritten = append(n.unwritten, t.label)
		}
	}
}
