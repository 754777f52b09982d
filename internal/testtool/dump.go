package testtool

import (
	"fmt"
	"strings"
)

// IsSQLite reports whether the database is SQLite, and not PostgreSQL.
func (d *Database) IsSQLite() bool { return strings.HasPrefix(d.Where, "sqlite:") }

// Tables returns the names of the tables, in order.
func (d *Database) Tables() []string {
	d.tb.Helper()
	if d.IsSQLite() {
		return d.Column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY 1")
	}
	return d.Column("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1")
}

// Dump returns the statements that make some tables again in a database of the same kind, with a line for each row.
// It keeps the types and the values as they are stored, and leaves out keys and indexes.
func (d *Database) Dump(tables []string) string {
	d.tb.Helper()
	columns := `SELECT '"' || attname || '" ' || format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = '%s'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
	literal := "quote_nullable(%s)"
	if d.IsSQLite() {
		columns = `SELECT '"' || name || '" ' || type FROM pragma_table_info('%s') ORDER BY cid`
		literal = "quote(%s)"
	}

	var dump strings.Builder
	for _, table := range tables {
		definitions := d.Column(fmt.Sprintf(columns, table))
		fmt.Fprintf(&dump, "CREATE TABLE %s (%s);\n", table, strings.Join(definitions, ", "))

		var literals []string
		for _, definition := range definitions {
			name, _, _ := strings.Cut(definition, " ")
			literals = append(literals, fmt.Sprintf(literal, name))
		}
		rows := d.Column(fmt.Sprintf("SELECT %s FROM %s ORDER BY 1", strings.Join(literals, " || ',' || "), table))
		if len(rows) > 0 {
			fmt.Fprintf(&dump, "INSERT INTO %s VALUES\n(%s);\n", table, strings.Join(rows, "),\n("))
		}
	}
	return dump.String()
}
