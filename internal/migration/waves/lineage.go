package waves

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
	texttable "github.com/hatbus/hatbus/internal/text/delimited"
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

// readLineage returns an empty lineage for no path.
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
	rows, err := texttable.NewReader(from, l.path, texttable.Options{Columns: lineageColumns, Trim: true})
	if err != nil {
		return err
	}

	columns := map[string]int{}
	for _, name := range lineageColumns {
		columns[name], err = rows.Column(name)
		if err != nil {
			return err
		}
	}
	if columns["object"] < 0 || columns["reads"] < 0 {
		return rows.Errorf(rows.Line(), "the header lacks object or reads: start with the line object,reads,writes,calls")
	}
	l.hasWrites = columns["writes"] >= 0
	for i, heading := range rows.Header() {
		// A misspelt column would leave its tables out without a word.
		if isNearColumn(heading) && !slices.Contains(slices.Collect(maps.Values(columns)), i) {
			return rows.Errorf(rows.Line(), "there is no column %q: %s", heading, suggest.Hint(heading, lineageColumns))
		}
	}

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

func isNearColumn(heading string) bool {
	heading = fold.Case(heading)
	return strings.HasPrefix(heading, "writ") || strings.HasPrefix(heading, "call") || strings.HasPrefix(heading, "read")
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
			texttable.Quote(cells["object"]))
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
		return fmt.Errorf("%s has a *: name each table", texttable.Quote(text))
	case hasBareSpace(text):
		return fmt.Errorf("%s has a space: put a comma between two names, or brackets around one, as in dbo.[Order Lines]",
			texttable.Quote(text))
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
	u.reads = append(u.reads, beside(object, more.reads)...)
	u.writes = append(u.writes, beside(object, more.writes)...)
	u.procedures = append(u.procedures, beside(object, more.procedures)...)
}

func beside(object tsql.Name, names []tsql.Name) []tsql.Name {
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

	var all usage
	type visit struct {
		list *[]tsql.Name
		name tsql.Name
	}
	visited := map[visit]bool{}
	// fresh adds to a list the names that it lacks, and returns them.
	fresh := func(list *[]tsql.Name, names []tsql.Name) []tsql.Name {
		before := len(*list)
		for _, name := range names {
			if !visited[visit{list: list, name: name}] {
				visited[visit{list: list, name: name}] = true
				*list = append(*list, name)
			}
		}
		return (*list)[before:]
	}

	for len(used.reads)+len(used.writes)+len(used.procedures) > 0 {
		var next usage
		for _, name := range fresh(&all.reads, used.reads) {
			// Reading a table does not fire its triggers.
			behind := l.behind(name)
			next.include(usage{reads: behind.reads, procedures: behind.procedures}, tsql.Name{})
		}
		for _, name := range fresh(&all.writes, used.writes) {
			// An object that has writes is a table with triggers. Any other is a view, which passes a write on.
			behind := l.behind(name)
			if behind.writes == nil {
				behind = usage{writes: behind.reads, procedures: behind.procedures}
			}
			next.include(behind, tsql.Name{})
		}
		for _, name := range fresh(&all.procedures, used.procedures) {
			next.include(l.behind(name), tsql.Name{})
		}
		used = next
	}
	return all
}
