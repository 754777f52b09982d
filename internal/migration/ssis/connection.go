package ssis

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// Connection is where a connection manager leads.
type Connection struct {
	// Name is empty for a task that names no connection manager.
	Name string
	// Missing is true if the connection manager is in no file.
	Missing bool
	// Server and Database are empty where the files do not tell.
	Server, Database string
	// Parameters names those of the package that decide them, and which a caller may set.
	Parameters []string
	// Parameterized is true if any parameter decides them, so that a server's settings may lead elsewhere.
	Parameterized bool

	user      string
	staysOpen bool
	// assumed is true if a parameter has no value here, so that the last saved connection string was taken.
	assumed bool
}

// Place returns the object's name with the server and the database that its connection adds.
// setByCaller has the parameters of the package that some caller sets.
func (o Object) Place(setByCaller map[string]bool) tsql.Name {
	name := o.Name
	overridden := slices.ContainsFunc(o.Connection.Parameters, func(p string) bool { return setByCaller[p] })
	if name.Server != "" || overridden {
		return name
	}

	name.Server = o.Connection.Server
	name.Database = cmp.Or(name.Database, o.Connection.Database)
	return name
}

var managerReference = regexp.MustCompile(`^(?:Package|Project)\.ConnectionManagers\[(.*)\]$`)

// managerName returns the id or the name within any of the ways to refer to a connection manager.
func managerName(reference string) string {
	reference = strings.TrimSuffix(strings.TrimSuffix(reference, ":external"), ":invalid")
	if match := managerReference.FindStringSubmatch(reference); match != nil {
		return match[1]
	}
	return reference
}

func managerKey(reference string) string {
	return strings.ToLower(managerName(reference))
}

// indexManager adds a connection manager under each key by which a task may refer to it.
func indexManager(managers map[string]*node, manager *node) {
	for _, key := range []string{"DTSID", "ObjectName", "refId"} {
		if manager.values[key] != "" {
			managers[managerKey(manager.values[key])] = manager
		}
	}
}

// manager returns the first connection manager that a reference names, or nil. A package's own hides the project's.
func (r *reader) manager(references ...string) *node {
	for _, reference := range references {
		key := managerKey(reference)
		if found := cmp.Or(r.managers[key], r.project.managers[key]); found != nil {
			return found
		}
	}
	return nil
}

// connection returns where the first reference that can be followed leads. The last should be the most readable.
func (r *reader) connection(references ...string) *Connection {
	manager := r.manager(references...)
	if manager != nil {
		if r.connections[manager] == nil {
			r.connections[manager] = r.resolve(manager)
		}
		return r.connections[manager]
	}

	name := ""
	for _, reference := range references {
		name = cmp.Or(managerName(reference), name)
	}
	if name == "" {
		return &Connection{}
	}
	if strings.Contains(name, "=") {
		name = "that has no name" // it may be a connection string
	}
	r.Missing = append(r.Missing, "the connection manager "+name)
	return &Connection{Name: name, Missing: true}
}

// savedProperty returns a property of a connection manager, most of which are in an inner element.
func savedProperty(manager *node, property string) string {
	for _, inner := range manager.all("ConnectionManager") {
		if inner.values[property] != "" {
			return inner.values[property]
		}
	}
	return manager.values[property]
}

func (r *reader) isSetAtRunTime(manager *node, property string) bool {
	_, configured := r.configured[managerProperty{manager: manager, property: property}]
	return configured || manager.hasExpression(property)
}

// resolve works out where a connection manager leads, with the saved values of the parameters.
func (r *reader) resolve(manager *node) *Connection {
	retain := savedProperty(manager, "Retain")
	staysOpen := retain == "-1" || strings.EqualFold(retain, "true")
	c := &Connection{Name: manager.values["ObjectName"], staysOpen: staysOpen}

	// effective returns what a configuration or an expression makes of a property, or else its saved value.
	effective := func(property, saved string) string {
		if value, configured := r.configured[managerProperty{manager: manager, property: property}]; configured {
			saved = value
		}
		if !manager.hasExpression(property) {
			return saved
		}

		result := r.evaluate(manager.values[expressionPrefix+property], 0)
		c.Parameters = append(c.Parameters, result.parameters...)
		c.Parameterized = c.Parameterized || result.parameterized
		if result.lacksValue && !strings.Contains(result.text, unknownText) {
			c.assumed = true
			return saved
		}
		return result.text
	}

	pairs := splitConnectionString(effective("ConnectionString", savedProperty(manager, "ConnectionString")))
	server := cmp.Or(pairs["data source"], pairs["server"], pairs["address"], pairs["addr"], pairs["network address"],
		pairs["host"], pairs["hostname"], pairs["dsn"], pairs["dbq"])
	if server != "" && pairs["port"] != "" {
		server += "," + pairs["port"]
	}

	c.Server = plainName(effective("ServerName", server))
	c.Database = plainName(effective("InitialCatalog", cmp.Or(pairs["initial catalog"], pairs["database"])))
	c.user = effective("UserName", cmp.Or(pairs["user id"], pairs["uid"], pairs["user"]))
	return c
}

// maxNameLength is not in the pattern, where it would take 10 MB to compile at every start of the program.
const maxNameLength = 260

var isPlainName = regexp.MustCompile(`^[\pL\pN_ .,:\\$#&+()-]+$`)

// plainName drops a value that is partly unknown, or that may hold more than a name, as user/password@host does.
func plainName(value string) string {
	value = strings.TrimSuffix(strings.TrimPrefix(value, "["), "]")
	if !isPlainName.MatchString(value) || utf8.RuneCountInString(value) > maxNameLength {
		return ""
	}
	return value
}

// connectionPair matches a key and its value, which OLE DB and ADO.NET quote with " or ', and ODBC with braces.
// A quote that is never closed takes the rest, so that no part of a password is read as another key.
var connectionPair = regexp.MustCompile(
	`([^=;]+)=\s*(?:"((?:[^"]|"")*)"?|'((?:[^']|'')*)'?|\{((?:[^}]|\}\})*)\}?|([^;]*))[^;]*`)

// splitConnectionString returns the values by their keys, which are in lower case.
func splitConnectionString(text string) map[string]string {
	pairs := map[string]string{}
	for _, match := range connectionPair.FindAllStringSubmatch(text, -1) {
		key := strings.ToLower(strings.TrimSpace(match[1]))
		pairs[key] = strings.TrimSpace(cmp.Or(match[2:]...))
	}
	return pairs
}
