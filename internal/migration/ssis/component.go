package ssis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// These match a component's class, which is a name or a GUID. They list the GUIDs of OLE DB. Any other component with a
// GUID is known by its name, with which its contact information starts.
var (
	isSource      = regexp.MustCompile(`(?i)source|DataReader\w*Adapter|165A526D-D5DE|BCEFE59B-6819`)
	isDestination = regexp.MustCompile(`(?i)destination|4ADA7EAA-136C|5A0B62E8-D91D`)
	isFile        = regexp.MustCompile(`(?i)flat ?file|excel|raw ?(file|source|destination)|cache|xml ?source`)
	// isExport matches the cache transform, Export Column, and the destinations that a report or a query reads.
	isExport = regexp.MustCompile(`(?i)\bcache\b|\.Extractor|Export Column|DataReader ?Dest|Data ?Streaming`)
)

// The property that an OLE DB source or destination uses under each AccessMode. The others are often stale.
var (
	sourceProperties = map[string]string{
		"0": "OpenRowset",
		"1": "OpenRowsetVariable",
		"2": "SqlCommand",
		"3": "SqlCommandVariable",
	}
	destinationProperties = map[string]string{
		"0": "OpenRowset",
		"1": "OpenRowsetVariable",
		"2": "SqlCommand",
		"3": "OpenRowset",
		"4": "OpenRowsetVariable",
	}
)

// tableProperties name the table of ADO.NET, of ODBC, of the SQL Server destination and of a fuzzy lookup.
var tableProperties = []string{"TableOrViewName", "TableName", "BulkInsertTableName", "ReferenceTableName"}

// activeProperty returns the name of the property that holds a component's table or SQL, or "".
func activeProperty(c *node, writes bool) string {
	mode := c.values["AccessMode"]
	if at := slices.IndexFunc(tableProperties, c.has); at >= 0 {
		if mode == "" || mode == "0" {
			return tableProperties[at]
		}
		return "SqlCommand"
	}

	switch {
	case mode != "" && writes:
		return destinationProperties[mode]
	case mode != "":
		return sourceProperties[mode]
	case c.values["SqlCommand"] != "":
		return "SqlCommand"
	case c.values["OpenRowset"] != "":
		return "OpenRowset"
	}
	return ""
}

// component reads one part of a data flow.
func (r *reader) component(flow, c *node) {
	title, _, _ := strings.Cut(c.values["contactInfo"], ";")
	class := c.values["componentClassID"] + " " + title + " " + c.values["UserComponentTypeName"]
	where := flow.values["ObjectName"] + "/" + c.values["name"]

	// A component of an unknown class writes if rows go into it. A fuzzy lookup takes rows too, but only reads.
	takesRows := len(c.all("input")) > 0 && !c.has("ReferenceTableName")
	writes := isDestination.MatchString(class) || (takesRows && !isSource.MatchString(class))
	name := activeProperty(c, writes)

	// Only a destination is sure to read nothing, whatever else is unknown about it.
	hidden := HidesReads
	if isDestination.MatchString(class) {
		hidden = HidesWrites
	}

	switch {
	case c.has("ScriptLanguage") || strings.Contains(class, "Script"):
		r.unknown(r.scriptHides(), where, "what its script does")
	case isFile.MatchString(class) && isDestination.MatchString(class):
		r.unknown(HidesWrites, where, "who reads the file that it writes")
	case isExport.MatchString(class):
		r.Effects = append(r.Effects, where+" hands rows to a file or a program")
	case isFile.MatchString(class) || c.values["ConnectionType"] == "1":
		// It reads a file. So does a lookup of connection type 1, whatever SQL it still has.
	case name == "" && len(c.all("connection")) == 0 && c.values["AccessMode"] == "":
		// It only transforms rows.
	case name == "":
		r.unknown(hidden, where, "what it does with its connection")
	case flow.hasExpression("[" + c.values["name"] + "].[" + name + "]"):
		r.unknown(hidden, where, "an expression sets its %s", name)
	default:
		text := c.values[name]
		if strings.HasSuffix(name, "Variable") {
			text = r.variableValue(hidden, where, flow, text)
		}
		r.componentTables(c, where, name, text, writes)
	}
}

// componentTables records the table or the SQL that a component has in the property of that name.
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
