package ssis

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// Package is what the enabled tasks of a .dtsx file do.
type Package struct {
	Reads, Writes, Procedures []Object
	Calls                     []Call
	Unknown                   []Unknown
	// Effects says what it does outside any database, such as fetching a file.
	Effects []string
	// Tasks counts the enabled ones.
	Tasks int

	// Fingerprint is the same for copies that differ only in name, ids, layout, version stamps and tuning.
	Fingerprint string
	// Settings has a digest of each thing outside the file that decides what it does: the connection managers and
	// parameters of its project, and its configuration files. Missing names those that are not there.
	Settings map[string]string
	Missing  []string
}

// Object is a table or a procedure as the package names it, with the connection on which it does so.
type Object struct {
	Name       tsql.Name
	Connection *Connection
}

// Call names a package's file.
type Call struct {
	File string
	// Folders leads to the file, as far as a connection says. It is for matching, and not to be shown.
	Folders []string
	// SameProject is true of a project reference, whose file lies in the caller's folder.
	SameProject bool
	// Parameters names those of the called package that the call sets.
	Parameters []string
}

// Hidden says how much something unknown may be doing. Each value includes those before it.
type Hidden int

// The values of Hidden.
const (
	HidesWrites Hidden = iota
	HidesReads
	// HidesProjectCalls may start any package of the same project, and HidesCalls any package at all.
	HidesProjectCalls
	HidesCalls
)

// Unknown is something that the file does not tell.
type Unknown struct {
	What   string
	Hidden Hidden
}

// reader collects the Package of one document.
type reader struct {
	Package
	*document
	project *Project

	// variables has each container's variables by name. assigned has those that a run may set.
	variables  map[*node]map[string]*node
	assigned   map[*node]bool
	parameters map[string]*node
	evaluated  map[*node]evaluation

	// managers has the package's own connection managers, by id and by name. connections caches where each leads.
	managers    map[string]*node
	connections map[*node]*Connection
	// configured has what a configuration makes of a connection manager's property.
	configured             map[managerProperty]string
	hasUnseenConfiguration bool
}

// Read reads a .dtsx file of format 3, 6 or 8, which belongs to a project.
func Read(from io.Reader, project *Project) (*Package, error) {
	file, err := parse(from, "Executable", "SSIS package")
	if err != nil {
		return nil, err
	}
	r := &reader{
		Package:     Package{Fingerprint: file.fingerprint, Settings: map[string]string{}},
		document:    file,
		project:     project,
		variables:   map[*node]map[string]*node{},
		assigned:    map[*node]bool{},
		parameters:  map[string]*node{},
		evaluated:   map[*node]evaluation{},
		managers:    map[string]*node{},
		connections: map[*node]*Connection{},
		configured:  map[managerProperty]string{},
	}

	for _, manager := range r.root.all("ConnectionManager") {
		indexManager(r.managers, manager)
	}
	r.configure()
	walk(r.root, r.declare)
	walk(r.root, r.noteAssignments)
	walk(r.root, func(n *node) {
		if n.kind == "Executable" && n != r.root {
			r.task(n)
		}
	})
	r.noteSettings()

	slices.Sort(r.Missing)
	r.Missing = slices.Compact(r.Missing)
	return new(r.Package), nil
}

// walk visits a tree. It skips a disabled node and its children, unless an expression may enable it.
func walk(n *node, visit func(*node)) {
	if n.is("Disabled") && !n.hasExpression("Disable") {
		return
	}
	visit(n)
	for _, child := range n.children {
		walk(child, visit)
	}
}

func (r *reader) unknown(hidden Hidden, where, format string, args ...any) {
	r.Unknown = append(r.Unknown, Unknown{What: where + ": " + fmt.Sprintf(format, args...), Hidden: hidden})
}

// sql records what a batch does on a connection.
func (r *reader) sql(where string, connection *Connection, batch string) {
	use := tsql.Read(batch)
	r.Reads = appendObjects(r.Reads, connection, use.Reads...)
	r.Writes = appendObjects(r.Writes, connection, use.Writes...)
	r.Procedures = appendObjects(r.Procedures, connection, use.Procedures...)
	for _, what := range use.Unknown {
		r.unknown(HidesReads, where, "%s", what)
	}

	// A USE on a connection that stays open holds for whichever task comes next.
	if use.Database != "" && connection.staysOpen {
		connection.Database = ""
	}
}

func appendObjects(list []Object, connection *Connection, names ...tsql.Name) []Object {
	for _, name := range names {
		if !name.IsZero() {
			list = append(list, Object{Name: name, Connection: connection})
		}
	}
	return list
}
