package waves

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// lineage is the file that says what views, procedures and packages read, write and call.
type lineage struct {
	path string
	// objects has the rows about views and procedures, by schema.name in lower case.
	objects map[string][]*lineageRow
	// packageRows has those about packages, and packages their sum for each, once the packages are listed.
	packageRows []*lineageRow
	packages    map[*Package]*declaration
	// hasWrites is false if the file has no such column, and so leaves unknown what its objects write.
	hasWrites bool
	keyOf     func(tsql.Name) tsql.Name
}

type lineageRow struct {
	usage
	line int
	// A row is about an object or a package.
	object      tsql.Name
	packagePath string
	calleePaths []string
}

// declaration is what the file says of one package.
type declaration struct {
	usage
	callees []*Package
}

var lineageColumns = []string{"object", "reads", "writes", "calls"}

// readLineage reads the file of --lineage. With no path, it returns an empty lineage.
func readLineage(path string) (*lineage, error) {
	l := &lineage{path: path, objects: map[string][]*lineageRow{}, packages: map[*Package]*declaration{}}
	if path == "" {
		return l, nil
	}

	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--lineage: %w; %s", err, suggest.File(path))
	}
	defer file.Close()

	if err := l.read(file); err != nil {
		return nil, fmt.Errorf("--lineage: %w", err)
	}
	return l, nil
}

func (l *lineage) read(from io.Reader) error {
	rows, err := delimited.NewReader(from, l.path, delimited.Options{Columns: lineageColumns, Trim: true})
	if err != nil {
		return err
	}

	columns, err := findLineageColumns(rows)
	if err != nil {
		return err
	}
	l.hasWrites = columns["writes"] >= 0

	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		named := map[string]string{}
		for name, at := range columns {
			// SQL Server's tools write NULL for no value.
			if at >= 0 && cells[at] != "NULL" {
				named[name] = cells[at]
			}
		}
		if err := l.addRow(rows.Line(), named); err != nil {
			return rows.Errorf(rows.Line(), "%s", err)
		}
	}
}

// findLineageColumns returns the index of each of lineageColumns, or -1.
func findLineageColumns(rows *delimited.Reader) (map[string]int, error) {
	columns := map[string]int{}
	isUsed := map[int]bool{}
	for _, name := range lineageColumns {
		at, err := rows.Column(name)
		if err != nil {
			return nil, err
		}
		columns[name] = at
		isUsed[at] = true
	}

	if columns["object"] < 0 || columns["reads"] < 0 {
		return nil, rows.Errorf(rows.Line(),
			"the header lacks object or reads: start with the line object,reads,writes,calls")
	}

	// A misspelt column would silently leave its tables out.
	for i, heading := range rows.Header() {
		if !isUsed[i] && resemblesColumn(heading) {
			hint := suggest.Hint(heading, lineageColumns)
			return nil, rows.Errorf(rows.Line(), "there is no column %q: %s", heading, hint)
		}
	}
	return columns, nil
}

func resemblesColumn(heading string) bool {
	heading = fold.Case(heading)
	startsWith := func(stem string) bool { return strings.HasPrefix(heading, stem) }
	return slices.ContainsFunc([]string{"read", "writ", "call"}, startsWith)
}

func (l *lineage) addRow(line int, cells map[string]string) error {
	row := &lineageRow{line: line}
	for _, column := range lineageColumns[1:] {
		for _, text := range splitCells(cells[column]) {
			if err := row.add(column, text); err != nil {
				return err
			}
		}
	}

	if hasExtension(cells["object"], ".dtsx") {
		row.packagePath = cells["object"]
		l.packageRows = append(l.packageRows, row)
		return nil
	}

	row.object = tsql.ParseName(cells["object"])
	if row.object.IsZero() || strings.Contains(cells["object"], "*") {
		return fmt.Errorf("the object %s is not one name: write a view, a procedure or a .dtsx file",
			delimited.Quote(cells["object"]))
	}
	if row.calleePaths != nil {
		return errors.New("only a package can call a package: put the call in a row of the package that runs this")
	}
	short := strings.ToLower(row.object.Short())
	l.objects[short] = append(l.objects[short], row)
	return nil
}

func (row *lineageRow) add(column, text string) error {
	name := tsql.ParseName(text)
	switch {
	case column == "calls" && hasExtension(text, ".dtsx"):
		row.calleePaths = append(row.calleePaths, text)
	case strings.Contains(text, "*"):
		return fmt.Errorf("%s has a *: name each table", delimited.Quote(text))
	case hasBareSpace(text):
		return fmt.Errorf("%s has a space: put a comma between two names, or brackets around one, "+
			"as in dbo.[Order Lines]", delimited.Quote(text))
	case name.IsZero():
		// A temporary table leads nowhere.
	case column == "reads":
		row.reads = append(row.reads, name)
	case column == "writes":
		row.writes = append(row.writes, name)
	default:
		row.procedures = append(row.procedures, name)
	}
	return nil
}

// matchLineagePackages finds the packages that the file names.
func (s *survey) matchLineagePackages(folder string) error {
	for _, row := range s.lineage.packageRows {
		var named []*Package
		for _, name := range append([]string{row.packagePath}, row.calleePaths...) {
			p, err := s.findPackage(name)
			if err != nil {
				return fmt.Errorf("--lineage: %s:%d: %s has %w", s.lineage.path, row.line, folder, err)
			}
			named = append(named, p)
		}

		declared := cmp.Or(s.lineage.packages[named[0]], &declaration{})
		declared.include(row.usage, tsql.Name{})
		declared.callees = append(declared.callees, named[1:]...)
		s.lineage.packages[named[0]] = declared
	}
	return nil
}

// include adds what an object touches. A name with no server or database of its own has those of the object.
func (u *usage) include(more usage, object tsql.Name) {
	u.reads = append(u.reads, placeWith(object, more.reads)...)
	u.writes = append(u.writes, placeWith(object, more.writes)...)
	u.procedures = append(u.procedures, placeWith(object, more.procedures)...)
}

// placeWith gives the names that have no server the object's server and, if they have none, its database.
func placeWith(object tsql.Name, names []tsql.Name) []tsql.Name {
	placed := slices.Clone(names)
	for i, name := range placed {
		if name.Server == "" {
			placed[i].Server = object.Server
			placed[i].Database = cmp.Or(name.Database, object.Database)
		}
	}
	return placed
}

// rowsAbout returns the rows that may be about an object.
func (l *lineage) rowsAbout(object tsql.Name) []*lineageRow {
	rows := l.objects[strings.ToLower(object.Short())]
	if rows == nil {
		return nil
	}

	key := l.keyOf(object)
	return slices.DeleteFunc(slices.Clone(rows), func(row *lineageRow) bool {
		own := l.keyOf(row.object)
		return !mayEqual(own.Server, key.Server) || !mayEqual(own.Database, key.Database)
	})
}

func (l *lineage) describes(object tsql.Name) bool {
	return len(l.rowsAbout(object)) > 0
}

// behind returns all that the file says an object touches.
func (l *lineage) behind(object tsql.Name) usage {
	var all usage
	for _, row := range l.rowsAbout(object) {
		place := tsql.Name{
			Server:   cmp.Or(object.Server, row.object.Server),
			Database: cmp.Or(object.Database, row.object.Database),
		}
		all.include(row.usage, place)
	}
	return all
}

// expand adds what lies behind the views and procedures that a package uses, at any depth. The package may be nil.
func (l *lineage) expand(p *Package, used usage) usage {
	if declared := l.packages[p]; declared != nil {
		used.include(declared.usage, tsql.Name{})
	}

	var reads, writes, procedures nameSet
	for len(used.reads)+len(used.writes)+len(used.procedures) > 0 {
		var next usage
		for _, name := range reads.add(used.reads) {
			// Reading a table does not fire its triggers.
			behind := l.behind(name)
			next.include(usage{reads: behind.reads, procedures: behind.procedures}, tsql.Name{})
		}
		for _, name := range writes.add(used.writes) {
			// An object that has writes is a table with triggers. Any other is a view, which passes a write on.
			behind := l.behind(name)
			if behind.writes == nil {
				behind = usage{writes: behind.reads, procedures: behind.procedures}
			}
			next.include(behind, tsql.Name{})
		}
		for _, name := range procedures.add(used.procedures) {
			next.include(l.behind(name), tsql.Name{})
		}
		used = next
	}
	return usage{reads: reads.list, writes: writes.list, procedures: procedures.list}
}

// nameSet has names in the order of their adding, each once.
type nameSet struct {
	list []tsql.Name
	has  map[tsql.Name]bool
}

// add returns those of the names that are new.
func (s *nameSet) add(names []tsql.Name) []tsql.Name {
	if s.has == nil {
		s.has = map[tsql.Name]bool{}
	}

	before := len(s.list)
	for _, name := range names {
		if !s.has[name] {
			s.has[name] = true
			s.list = append(s.list, name)
		}
	}
	return s.list[before:]
}
