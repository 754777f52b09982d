package waves

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/ssis"
	"github.com/hatbus/hatbus/internal/migration/tsql"
	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/internal/text/words"
)

// usage is what a package, a view or a procedure touches.
type usage struct {
	reads, writes, procedures []tsql.Name
}

// startsPackages has the procedures that start a package or a job, in lower case.
var startsPackages = words.Set("sp_start_job xp_cmdshell create_execution start_execution")

func (p *Package) objects() []ssis.Object {
	return slices.Concat(p.found.Reads, p.found.Writes, p.found.Procedures)
}

func (p *Package) place(objects []ssis.Object) []tsql.Name {
	var names []tsql.Name
	for _, object := range objects {
		names = append(names, object.Place(p.setByCaller))
	}
	return names
}

// findTables gives each package its tables, with those behind the views and procedures that --lineage describes.
func (s *survey) findTables() error {
	servers, err := newServers(s.options.ServerAliases)
	if err != nil {
		return err
	}
	for _, p := range s.Packages {
		for _, name := range p.place(p.objects()) {
			servers.note(name.Server)
		}
	}
	s.catalog = &catalog{servers: servers, byKey: map[tsql.Name]*table{}, namesakes: map[string][]*table{}}
	s.lineage.keyOf = s.catalog.keyOf

	procedures := map[*Package][]*table{}
	for _, p := range s.Packages {
		used := s.lineage.expand(p, usage{
			reads:      p.place(p.found.Reads),
			writes:     p.place(p.found.Writes),
			procedures: p.place(p.found.Procedures),
		})
		p.writes = s.catalog.add(used.writes)
		p.reads = s.catalog.add(used.reads)
		procedures[p] = s.catalog.add(used.procedures)

		for _, t := range p.writes {
			t.writers = append(t.writers, p)
		}
		for _, t := range p.reads {
			t.readers = append(t.readers, p)
		}
	}

	s.catalog.finish()
	for _, t := range s.catalog.all {
		t.described = t.isSystem() || s.lineage.describes(t.name)
	}
	for _, p := range s.Packages {
		s.describe(p, procedures[p])
	}
	return s.applyTableFlags()
}

// describe fills in a package's lists.
func (s *survey) describe(p *Package, procedures []*table) {
	p.Reads = labels(p.reads)
	p.Writes = labels(p.writes)
	p.Procedures = labels(procedures)

	for _, procedure := range procedures {
		switch {
		case s.lineage.describes(procedure.name):
			if !s.lineage.hasWrites {
				p.addUnknown(ssis.HidesWrites, "what "+procedure.label+" writes")
			}
		case startsPackages[procedure.key.Object]:
			p.addUnknown(ssis.HidesCalls, "what "+procedure.label+" reads and writes")
		default:
			p.addUnknown(ssis.HidesReads, "what "+procedure.label+" reads and writes")
		}
	}

	// The rows of --lineage about a package stand for all that is unknown in it.
	if declared := s.lineage.packages[p]; declared != nil {
		p.Unknown = nil
		p.hidden = ssis.HidesWrites
		p.possibleCallees = nil
		if !s.lineage.hasWrites {
			p.addUnknown(ssis.HidesWrites, "what else it writes")
		}

		for _, callee := range declared.callees {
			p.callees = append(p.callees, callee)
			p.Calls = append(p.Calls, callee.Path)
		}
	}

	p.Unknown = sortedSet(p.Unknown)
	p.Calls = sortedSet(p.Calls)
}

// applyTableFlags marks the tables of --source and --ignore-table.
func (s *survey) applyTableFlags() error {
	for _, text := range s.options.Sources {
		found := s.catalog.match(tsql.ParseName(text), false)
		if found == nil {
			s.warn("--source: %s", s.noSuchTable(text))
		}
		for _, t := range found {
			t.described = true
		}
	}

	for _, text := range s.options.IgnoredTables {
		found := s.catalog.match(tsql.ParseName(text), false)
		if found == nil {
			return fmt.Errorf("--ignore-table: %s", s.noSuchTable(text))
		}
		for _, t := range found {
			t.ignored = true
		}
	}
	return nil
}

func (s *survey) noSuchTable(text string) string {
	known := labels(s.catalog.all)
	hint := suggest.Hint(text, known)

	// A name with no schema means dbo.
	for _, label := range known {
		if strings.HasSuffix(strings.ToLower(label), "."+strings.ToLower(text)) {
			hint = fmt.Sprintf("did you mean %q?", label)
			break
		}
	}
	return fmt.Sprintf("no package uses a table %q: %s", text, hint)
}
