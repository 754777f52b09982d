package ssis

import (
	"regexp"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// A class is a name or a GUID. Where the GUID is not one of these OLE DB ones, the component's contact information starts with its name.
var (
	isSource      = regexp.MustCompile(`(?i)source|DataReader\w*Adapter|165A526D-D5DE|BCEFE59B-6819`)
	isDestination = regexp.MustCompile(`(?i)destination|4ADA7EAA-136C|5A0B62E8-D91D`)
	isFile        = regexp.MustCompile(`(?i)flat ?file|excel|raw ?(file|source|destination)|cache|xml ?source`)
	// isExport matches the cache transform, Export Column, and the destinations that a report or a query reads.
	isExport = regexp.MustCompile(`(?i)\bcache\b|\.Extractor|Export Column|DataReader ?Dest|Data ?Streaming`)
)

// byAccessMode lists the property that OLE DB uses under each AccessMode. The others are often stale.
var byAccessMode = map[bool]map[string]string{
	false: {"0": "OpenRowset", "1": "OpenRowsetVariable", "2": "SqlCommand", "3": "SqlCommandVariable"},
	true:  {"0": "OpenRowset", "1": "OpenRowsetVariable", "2": "SqlCommand", "3": "OpenRowset", "4": "OpenRowsetVariable"},
}

// tableProperties name the table of ADO.NET, of ODBC, of the SQL Server destination and of a fuzzy lookup.
var tableProperties = []string{"TableOrViewName", "TableName", "BulkInsertTableName", "ReferenceTableName"}

// property returns the one that holds a component's table or SQL, or nothing.
func property(c *node, writes bool) string {
	mode := c.values["AccessMode"]
	for _, name := range tableProperties {
		if _, has := c.values[name]; has && (mode == "" || mode == "0") {
			return name
		} else if has {
			return "SqlCommand"
		}
	}
	if mode != "" {
		return byAccessMode[writes][mode]
	}
	for _, name := range []string{"SqlCommand", "OpenRowset"} {
		if c.values[name] != "" {
			return name
		}
	}
	return ""
}

// component takes in one part of a data flow.
func (r *reader) component(flow, c *node) {
	title, _, _ := strings.Cut(c.values["contactInfo"], ";")
	class := c.values["componentClassID"] + " " + title + " " + c.values["UserComponentTypeName"]
	where := flow.values["ObjectName"] + "/" + c.values["name"]

	_, fuzzy := c.values["ReferenceTableName"]
	_, scripted := c.values["ScriptLanguage"]
	writes := isDestination.MatchString(class) || !isSource.MatchString(class) && !fuzzy && len(c.all("input")) > 0
	name := property(c, writes)

	// Only a destination is sure to read nothing, whatever else is unknown about it.
	hidden := HidesReads
	if isDestination.MatchString(class) {
		hidden = HidesWrites
	}

	switch {
	case scripted || strings.Contains(class, "Script"):
		r.unknown(r.scriptHides(), where, "what its script does")
	case isFile.MatchString(class) && isDestination.MatchString(class):
		r.unknown(HidesWrites, where, "who reads the file that it writes")
	case isExport.MatchString(class):
		r.Effects = append(r.Effects, where+" hands rows to a file or a program")
	case isFile.MatchString(class) || c.values["ConnectionType"] == "1":
		// A lookup of that type reads a cache, whatever SQL it still has.
	case name == "" && len(c.all("connection")) == 0 && c.values["AccessMode"] == "":
	case name == "":
		r.unknown(hidden, where, "what it does with its connection")
	case flow.hasExpression("[" + c.values["name"] + "].[" + name + "]"):
		r.unknown(hidden, where, "an expression sets its %s", name)
	default:
		text := c.values[name]
		if strings.HasSuffix(name, "Variable") {
			text = r.value(hidden, where, flow, text)
		}
		r.componentTables(c, where, name, text, writes)
	}
}

// componentTables takes in the table or the SQL that a component has in the property of that name.
func (r *reader) componentTables(c *node, where, name, text string, writes bool) {
	connection := r.connection()
	if used := c.all("connection"); len(used) > 0 {
		connection = r.connection(used[0].values["connectionManagerID"], used[0].values["connectionManagerRefId"])
	}

	isSQL := strings.HasPrefix(name, "SqlCommand")
	switch {
	case !isSQL && writes:
		r.Writes = appendObjects(r.Writes, connection, tsql.ParseName(text))
	case !isSQL:
		r.Reads = appendObjects(r.Reads, connection, tsql.ParseName(text))
	case writes && c.values["AccessMode"] != "":
		// A destination writes to the table that its query selects from.
		before := len(r.Reads)
		r.sql(where, connection, text)
		r.Writes = append(r.Writes, r.Reads[before:]...)
		r.Reads = r.Reads[:before]
	default:
		r.sql(where, connection, text)
	}
}
