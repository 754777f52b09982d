package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/location"
)

// sourceTable is what the catalog says of a table that is to be read.
type sourceTable struct {
	relation location.Relation
	settings engine.Settings

	tableFacts
	// members has the table itself, its partitions and the tables that inherit from it, in the order of their OIDs.
	members []member
	columns []sourceColumn
	// read has those of the columns that are synced.
	read []sourceColumn
}

// The values of pg_class.relkind and pg_class.relreplident that matter here.
const (
	plainTable       = "r"
	partitionedTable = "p"
	identityFull     = "f"
)

type tableFacts struct {
	Table int
	OID   int64
	Kind  string
	// Grants has the statements that would let the user read the table, if any are needed.
	Grants     string
	PrimaryKey []string
	// UniqueIndexes has those that cover every row, with columns that are never NULL.
	UniqueIndexes []struct {
		Columns   []string
		Immediate bool
		Primary   bool
	}
}

const tablesQuery = `
	SELECT position - 1 AS Table, c.oid::bigint AS OID, relkind AS Kind,
		concat_ws(' ',
			CASE WHEN NOT has_schema_privilege(n.oid, 'USAGE') THEN format('GRANT USAGE ON SCHEMA %I TO %I;', nspname, current_user) END,
			CASE WHEN NOT has_table_privilege(c.oid, 'SELECT') THEN format('GRANT SELECT ON %I.%I TO %I;', nspname, relname, current_user) END
		) AS Grants,
		(SELECT array_agg(attname ORDER BY array_position(conkey, attnum))
			FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
			WHERE conrelid = c.oid AND contype = 'p') AS PrimaryKey,
		(SELECT json_agg(i) FROM (
			SELECT array_agg(attname) AS Columns, indimmediate AS Immediate, indisprimary AS Primary
			FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])
			WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
			GROUP BY indexrelid, indimmediate, indisprimary HAVING bool_and(attnotnull)) AS i) AS UniqueIndexes
	FROM unnest($1::name[], $2::name[]) WITH ORDINALITY AS given (nspname, relname, position)
	JOIN pg_namespace n USING (nspname)
	JOIN LATERAL (SELECT oid, relkind FROM pg_class WHERE relnamespace = n.oid AND relname = given.relname) AS c ON true`

type member struct {
	Table  int
	OID    int64
	Name   string
	Kind   string
	Logged bool
	Owned  bool
	// File changes when the table is truncated or rewritten. A partitioned table has none.
	File string
	// Attachment is the transaction that made it a partition, or made it inherit. AttachedLater says that it was a
	// table of its own before that, and so may have brought rows along.
	Attachment    string
	AttachedLater bool
	// Identity is its replica identity, and IdentityColumns has the columns of the index behind that, if there is one.
	Identity        string
	IdentityColumns []string
}

const membersQuery = `
	WITH RECURSIVE ` + families + `
	SELECT position AS Table, c.oid::bigint AS OID, c.oid::regclass::text AS Name, relkind AS Kind, relpersistence = 'p' AS Logged,
		pg_has_role(relowner, 'USAGE') AS Owned, pg_relation_filenode(c.oid)::text AS File, attachment AS Attachment,
		attachment <> (SELECT xmin::text FROM pg_type WHERE oid = reltype) AS AttachedLater, relreplident AS Identity,
		(SELECT array_agg(attname)
			FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])
			WHERE indrelid = c.oid AND indimmediate
				AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)) AS IdentityColumns
	FROM family JOIN pg_class c USING (oid),
		LATERAL (SELECT string_agg(xmin::text, ' ' ORDER BY inhseqno) FROM pg_inherits WHERE inhrelid = c.oid) AS i (attachment)
	ORDER BY position, c.oid`

type sourceColumn struct {
	Table    int
	Name     string
	Declared string
	Builtin  string
	// Generated is s for a stored generated column, v for a virtual one, and else empty.
	Generated string
	// TypeID is the type's OID and modifier, as the log gives them.
	TypeID string
	// Version changes when the column is altered, or the labels of its enum. InnerVersion does so for the types that
	// its type is made of.
	Version      string
	InnerVersion string
	// HoldsMoney says that money lies inside its type, other than as the elements of a plain array.
	HoldsMoney bool
}

// A type below OID 10000 is built in, and the same in every server. A reg type holds an OID, which is not.
// ALTER … USING rewrites a column and may leave its type as it was, so only the xmin of its entry tells.
const columnsQuery = `
	WITH RECURSIVE base (position, attrelid, attnum, oid, modifier) AS (
		SELECT position - 1, attrelid, attnum, atttypid, atttypmod
		FROM unnest($1::oid[]) WITH ORDINALITY AS given (attrelid, position) JOIN pg_attribute USING (attrelid)
		WHERE attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT position, attrelid, attnum, typbasetype, typtypmod FROM base JOIN pg_type USING (oid) WHERE typtype = 'd'
	), part (whole, oid) AS (
		SELECT DISTINCT oid, oid FROM base WHERE oid >= 10000
		UNION
		SELECT whole, inner_type FROM part JOIN pg_type t USING (oid), LATERAL (
			VALUES (typelem), (typbasetype)
			UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0
			UNION ALL SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid) AS i (inner_type)
		WHERE inner_type <> 0
	), inside (oid, version, money) AS (
		SELECT whole, string_agg(coalesce(
				(SELECT string_agg(quote_literal(enumlabel), ' ' ORDER BY oid) FROM pg_enum
					WHERE enumtypid = t.oid AND t.oid NOT IN (whole, w.typelem)),
				(SELECT string_agg(attnum || ':' || atttypid, ' ' ORDER BY attnum) FROM pg_attribute
					WHERE attrelid = t.typrelid AND attnum > 0)), ' ' ORDER BY t.oid),
			bool_or(t.oid = 'money'::regtype)
		FROM part JOIN pg_type t USING (oid) JOIN pg_type w ON w.oid = whole GROUP BY whole
	)
	SELECT position AS Table, attname AS Name, format_type(atttypid, atttypmod) AS Declared,
		CASE WHEN t.oid < 10000 AND typname !~ '^_?(reg|aclitem)' THEN format_type(t.oid, modifier)
			WHEN typcategory = 'A' THEN 'text[]' ELSE 'text' END AS Builtin,
		attgenerated AS Generated, atttypid || ' ' || atttypmod AS TypeID,
		concat_ws(' ', attnum, a.xmin,
			(SELECT string_agg(quote_literal(enumlabel), ' ' ORDER BY e.oid) FROM pg_enum e WHERE enumtypid IN (t.oid, t.typelem))) AS Version,
		inside.version AS InnerVersion, inside.money AS HoldsMoney
	FROM base JOIN pg_type t USING (oid) JOIN pg_attribute a USING (attrelid, attnum) LEFT JOIN inside USING (oid)
	WHERE typtype <> 'd' ORDER BY position, attnum`

// readCatalog fills in tables of which only the relation and the settings are set.
func (s *source) readCatalog(ctx context.Context, tables []*sourceTable) error {
	facts, err := query[tableFacts](ctx, s.session, tablesQuery,
		array(tables, func(table *sourceTable) string { return table.relation.Schema }),
		array(tables, func(table *sourceTable) string { return table.relation.Name }))
	if err != nil {
		return err
	}
	for _, row := range facts {
		tables[row.Table].tableFacts = row
	}
	for _, table := range tables {
		if table.OID == 0 {
			return fmt.Errorf("%s has been dropped", table.relation)
		}
	}

	members, err := query[member](ctx, s.session, membersQuery, oidsOf(tables))
	if err != nil {
		return err
	}
	for _, row := range members {
		tables[row.Table].members = append(tables[row.Table].members, row)
	}

	columns, err := query[sourceColumn](ctx, s.session, columnsQuery, oidsOf(tables))
	if err != nil {
		return err
	}
	for _, row := range columns {
		tables[row.Table].columns = append(tables[row.Table].columns, row)
	}
	return nil
}

func oidsOf(tables []*sourceTable) string {
	return array(tables, func(table *sourceTable) string { return formatInt(table.OID) })
}

// inherited reports whether tables inherit from this one without being its partitions.
func (t *sourceTable) inherited() bool { return t.Kind != partitionedTable && len(t.members) > 1 }

// shape returns the table's engine.Description.Shape. A part that is added to it must be left out where it is empty,
// or every table of every user would be read again.
func (t *sourceTable) shape() string {
	// A partition that is attached, detached or truncated sends nothing to the log, and moves no cursor.
	var partitions []string
	for _, m := range t.members {
		switch {
		case m.OID == t.OID:
		case t.settings.Method == engine.Log:
			partitions = append(partitions, m.File, m.Attachment)
		case t.settings.Method == engine.Watermark && m.AttachedLater:
			partitions = append(partitions, m.Attachment)
		}
	}

	parts := []string{formatInt(t.OID), strings.Join(partitions, " ")}
	for _, column := range t.columns {
		parts = append(parts, column.Name, column.TypeID, column.Version)
		if column.InnerVersion != "" {
			parts = append(parts, column.InnerVersion)
		}
	}
	return engine.Digest(parts...)
}
