// Package ssis reads a package of SQL Server Integration Services, and says what it reads, writes and calls.
// It guesses nothing: what only a run could tell is listed as unknown. It never gives out a connection string.
package ssis

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/hatbus/hatbus/internal/tsql"
)

// Package is what the enabled tasks of one do.
type Package struct {
	tsql.Use
	Calls []Call
	// Tasks counts them. Fingerprint is the same for copies that differ only in name, ids, layout, version stamps and tuning.
	Tasks       int
	Fingerprint string
}

// Call names a package's file. One of the same project lies in the same folder.
type Call struct {
	File        string
	SameProject bool
}

type reader struct {
	Package
	root *node
	// variables has those of each container by name, and assigned the ones that a run may set.
	variables map[*node]map[string]*node
	assigned  map[*node]bool
}

// Read reads a .dtsx file of format 3, 6 or 8.
func Read(from io.Reader) (*Package, error) {
	root, fingerprint, err := parse(from)
	if err != nil {
		return nil, err
	}
	r := &reader{Package: Package{Fingerprint: fingerprint}, root: root, variables: map[*node]map[string]*node{}, assigned: map[*node]bool{}}
	walk(root, r.declare)
	walk(root, r.noteAssignments)
	walk(root, func(n *node) {
		if n.kind == "Executable" && n != root {
			r.task(n)
		}
	})
	return new(r.Package), nil
}

// walk leaves out what is disabled, with all that it holds, unless an expression decides that.
func walk(n *node, visit func(*node)) {
	if n.is("Disabled") && !n.hasExpression("Disable") {
		return
	}
	visit(n)
	for _, child := range n.children {
		walk(child, visit)
	}
}

func (r *reader) unknown(where, format string, args ...any) {
	r.Unknown = append(r.Unknown, where+": "+fmt.Sprintf(format, args...))
}

func (r *reader) sql(where, batch string) {
	use := tsql.Read(batch)
	r.Reads, r.Writes, r.Procedures = append(r.Reads, use.Reads...), append(r.Writes, use.Writes...), append(r.Procedures, use.Procedures...)
	for _, what := range use.Unknown {
		r.unknown(where, "%s", what)
	}
}

func addTable(list *[]string, text string) {
	if name := tsql.Table(text); name != "" {
		*list = append(*list, name)
	}
}

var (
	isContainer = regexp.MustCompile(`(?i)^STOCK:(SEQUENCE|FORLOOP|FOREACHLOOP)`)
	isDataFlow  = regexp.MustCompile(`(?i)pipeline`)
	touchesNone = regexp.MustCompile(`(?i)(Expression|SendMail|FileSystem|Ftp|XML|WebService|Wmi\w+|MessageQueue)Task`)
)

func (r *reader) task(n *node) {
	name, typ := n.values["ObjectName"], cmp.Or(n.values["ExecutableType"], n.values["CreationName"])
	known, before := touchesNone.MatchString(typ), r.Tasks
	for _, data := range n.children {
		switch data.kind {
		case "component":
			r.component(n, data)
		case "SqlTaskData":
			r.sqlTask(n, data)
		case "ExecutePackageTask":
			r.call(n, data)
		case "BulkInsertTaskData":
			if n.hasExpression("DestinationTableName") {
				r.unknown(name, "an expression sets its table")
			} else {
				addTable(&r.Writes, data.values["DestinationTableName"])
			}
		default:
			continue
		}
		r.Tasks, known = before+1, true
	}
	if isContainer.MatchString(typ) || isDataFlow.MatchString(typ) || len(n.all("Executable")) > 0 {
		return
	}
	if r.Tasks = before + 1; !known {
		typ, _, _ = strings.Cut(typ, ",")
		r.unknown(name, "what a task of the type %s does", typ)
	}
}

func (r *reader) sqlTask(task, data *node) {
	name, source := task.values["ObjectName"], data.values["SqlStatementSource"]
	switch kind := strings.ToLower(data.values["SqlStmtSourceType"]); {
	case task.hasExpression("SqlStatementSource"):
		r.unknown(name, "an expression sets its SQL")
	case strings.HasPrefix(kind, "file"):
		r.unknown(name, "its SQL is in a file")
	case kind == "variable":
		if text, known := r.value(name, task, source); known {
			r.sql(name, text)
		}
	default:
		r.sql(name, source)
	}
}

// call takes only the file's name from a connection.
func (r *reader) call(task, data *node) {
	path, dynamic := data.values["PackageName"], task.hasExpression("PackageName")
	sameProject := data.is("UseProjectReference") || data.values["Connection"] == ""
	if !sameProject {
		dynamic = dynamic || task.hasExpression("Connection")
		for _, manager := range r.root.all("ConnectionManager") {
			id := data.values["Connection"]
			if manager.values["DTSID"] != id && manager.values["ObjectName"] != id {
				continue
			}
			for _, inner := range append(manager.all("ConnectionManager"), manager) {
				if file := inner.values["ConnectionString"]; strings.HasSuffix(strings.ToLower(file), ".dtsx") {
					path, dynamic = file, dynamic || manager.hasExpression("ConnectionString")
				}
			}
		}
	}
	file := path[strings.LastIndexAny(path, `\/=;`)+1:]
	if dynamic || file == "" {
		r.unknown(task.values["ObjectName"], "the package that it calls is chosen at run time")
		return
	}
	if !strings.HasSuffix(strings.ToLower(file), ".dtsx") {
		file += ".dtsx"
	}
	r.Calls = append(r.Calls, Call{file, sameProject})
}
