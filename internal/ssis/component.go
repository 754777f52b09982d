package ssis

import (
	"regexp"
	"strings"
)

// A class is a name or a GUID. Where the GUID is not one of these OLE DB ones, the component's contact information starts with its name.
var (
	isSource      = regexp.MustCompile(`(?i)source|DataReader\w*Adapter|165A526D-D5DE|BCEFE59B-6819`)
	isDestination = regexp.MustCompile(`(?i)destination|4ADA7EAA-136C|5A0B62E8-D91D`)
	isFile        = regexp.MustCompile(`(?i)flat ?file|excel|raw ?(file|source|destination)|cache|xml ?source`)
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
	class, where := c.values["componentClassID"]+" "+title+" "+c.values["UserComponentTypeName"], flow.values["ObjectName"]+"/"+c.values["name"]
	_, fuzzy := c.values["ReferenceTableName"]
	_, scripted := c.values["ScriptLanguage"]
	writes := isDestination.MatchString(class) || !isSource.MatchString(class) && !fuzzy && len(c.all("input")) > 0
	tables := &r.Reads
	if writes {
		tables = &r.Writes
	}
	name := property(c, writes)
	text, known := c.values[name], true
	switch {
	case scripted || strings.Contains(class, "Script"):
		r.unknown(where, "what its script does")
	case isFile.MatchString(class) && isDestination.MatchString(class):
		r.unknown(where, "who reads the file that it writes")
	case isFile.MatchString(class) || c.values["ConnectionType"] == "1":
		// A lookup of that type reads a cache, whatever SQL it still has.
	case name == "" && len(c.all("connection")) == 0 && c.values["AccessMode"] == "":
	case name == "":
		r.unknown(where, "what it does with its connection")
	case flow.hasExpression("[" + c.values["name"] + "].[" + name + "]"):
		r.unknown(where, "an expression sets its %s", name)
	default:
		if strings.HasSuffix(name, "Variable") {
			text, known = r.value(where, flow, text)
		}
		switch reads := len(r.Reads); {
		case !known:
		case !strings.HasPrefix(name, "SqlCommand"):
			addTable(tables, text)
		case writes && c.values["AccessMode"] != "":
			// A destination writes to the table that its query selects from.
			r.sql(where, text)
			r.Reads, r.Writes = r.Reads[:reads], append(r.Writes, r.Reads[reads:]...)
		default:
			r.sql(where, text)
		}
	}
}
