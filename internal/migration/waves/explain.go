package waves

import (
	"fmt"
	"path"
	"slices"

	"github.com/hatbus/hatbus/internal/text/words"
)

// explain gives the reason why each package need not move, and lists what was not checked.
func (s *survey) explain(entries []*Package) {
	callers := map[*Package][]*Package{}
	for _, p := range s.Packages {
		for _, callee := range p.callees {
			callers[callee] = append(callers[callee], p)
		}
	}

	abandoned := s.abandonedTables()
	for _, p := range s.Packages {
		p.CalledBy = paths(callers[p])
		if p.Status != Live {
			p.Why = s.whyNotLive(p, abandoned) + whoStarts(p, onlyLive(callers[p]), entries)
		}
	}

	s.warnOfServers()
	s.listMissingFlags()
	s.listConnectionGaps()
	s.listTableGaps()
}

func (s *survey) whyNotLive(p *Package, abandoned map[*table]string) string {
	switch p.Status {
	case Empty:
		return "it has no enabled task"
	case Duplicate:
		if len(p.found.Missing) > 0 || slices.Contains(p.callees, nil) {
			return "it is a copy of " + p.DuplicateOf + ", if the files that its project lacks here are the same too"
		}
		return "it is a copy of " + p.DuplicateOf
	case Unread:
		return "nothing that it writes leads to a consumer"
	default:
		return s.whyUnreached(p, abandoned)
	}
}

// abandonedTables returns the tables that are in use and that no live package writes, each with one of its readers.
func (s *survey) abandonedTables() map[*table]string {
	abandoned := map[*table]string{}
	for _, t := range s.catalog.all {
		if t.ignored || len(t.writers) == 0 || len(t.liveWriters()) > 0 {
			continue
		}

		for _, same := range t.same {
			readers := onlyLive(same.readers)
			if len(readers) > 0 {
				abandoned[t] = readers[0].Path
			} else if same.consumed {
				abandoned[t] = "a consumer"
			}
		}
	}
	return abandoned
}

// whyUnreached also warns if the package alone writes a table that is in use, since its --entry may be missing.
func (s *survey) whyUnreached(p *Package, abandoned map[*table]string) string {
	for _, t := range p.writes {
		reader := abandoned[t]
		if reader != "" {
			s.warn("%s is unreached, but %s reads %s, which no live package writes: "+
				"if a schedule starts it, add --entry %s", p.Path, reader, t.label, words.Shell(p.Path))
			return fmt.Sprintf("no entry leads to it, but %s reads %s, which it writes", reader, t.label)
		}
	}
	return "no entry leads to it"
}

// whoStarts says what would break if a package were simply deleted.
func whoStarts(p *Package, liveCallers, entries []*Package) string {
	switch {
	case len(liveCallers) > 0:
		return "; " + liveCallers[0].Path + " still calls it"
	case slices.Contains(entries, p):
		return "; a schedule still starts it"
	default:
		return ""
	}
}

// warnOfServers warns of each pair of servers that look like one: a table that nothing writes on the first is written,
// in a database of the same name, on the second.
func (s *survey) warnOfServers() {
	warned := map[[2]string]bool{}
	for _, t := range s.catalog.all {
		readers := onlyLive(t.readers)
		if t.described || t.ignored || len(readers) == 0 || len(t.liveWriters()) > 0 {
			continue
		}

		for _, other := range s.catalog.namesakes[t.key.Short()] {
			if !mayEqual(t.key.Database, other.key.Database) {
				continue
			}
			// A package that copies the one to the other shows that they are two.
			writers := onlyLive(other.writers)
			copied := slices.ContainsFunc(writers, func(p *Package) bool { return slices.Contains(p.reads, t) })
			pair := [2]string{t.key.Server, other.key.Server}
			if len(writers) == 0 || copied || warned[pair] {
				continue
			}

			warned[pair] = true
			s.warn("%s reads %s and %s writes %s, which count as two tables: "+
				"if the servers are one, add --server-alias %s",
				readers[0].Path, t.label, writers[0].Path, other.label, words.Shell(pair[0]+"="+pair[1]))
			break
		}
	}
}

// addGap notes something that was not checked, if it concerns any name.
func (s *survey) addGap(names []string, what string) {
	if len(names) > 0 {
		s.NotChecked = append(s.NotChecked, Gap{What: what, Names: sortedSet(names)})
	}
}

// listMissingFlags puts the statuses that were not looked for at the top of the gaps.
func (s *survey) listMissingFlags() {
	var gaps []Gap
	if !s.Checked.Unreached {
		gaps = append(gaps, Gap{What: "Whether a package is unreached. " +
			"Give --entry for each one that a schedule starts."})
	}
	if !s.Checked.Unread {
		gaps = append(gaps, Gap{What: "Whether a package is unread. " +
			"Give --consumers, a file of the tables that reports and systems read."})
	}
	s.NotChecked = append(gaps, s.NotChecked...)
}

func (s *survey) listConnectionGaps() {
	var missing, unplaced, parameterized []string
	for _, p := range s.Packages {
		if p.Status == Empty {
			continue
		}
		where := ""
		if folder := path.Dir(p.Path); folder != "." {
			where = " in " + folder
		}

		for _, what := range p.found.Missing {
			missing = append(missing, what+where)
		}
		for _, object := range p.objects() {
			name := object.Connection.Name + where
			switch {
			case object.Connection.Name == "" || object.Connection.Missing:
			case object.Place(p.setByCaller).Database == "":
				unplaced = append(unplaced, name)
			case object.Connection.Parameterized:
				parameterized = append(parameterized, name)
			}
		}
	}

	s.addGap(missing, "Some files of the projects are not there, "+
		"so tables of one name and copies of a package may be in different databases. "+
		"Put the .conmgr, Project.params and .dtsConfig files beside the packages.")
	s.addGap(unplaced, "The files do not tell the database of some connections. "+
		"A table on one counts as any table of that name.")
	s.addGap(parameterized, "Parameters decide where some connections lead. "+
		"Their saved values were taken, and a job or an environment may give others.")
}

func (s *survey) listTableGaps() {
	var unwritten, ignored []string
	for _, t := range s.catalog.all {
		switch {
		case t.ignored:
			ignored = append(ignored, t.label)
		case !t.described && !t.isWritten() && len(onlyLive(t.readers)) > 0:
			unwritten = append(unwritten, t.label)
		}
	}

	s.addGap(unwritten, "Some tables are read, and no live package is known to write them. "+
		"If one is a view, its reader may be in too early a wave. "+
		"Name the plain tables with --source, and describe the views with --lineage.")
	s.addGap(ignored, "Some tables were left out by --ignore-table. They order no wave and keep no package live.")
}
