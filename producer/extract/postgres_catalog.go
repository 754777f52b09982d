package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// catalogue is what PostgreSQL says of a table.
type catalogue struct {
	database, oid string
	columns       []column
	// shape changes with all that could change rows and leave no trace in them or in the log.
	shape string
	// grant is the statement that the user lacks to read it, if any.
	grant string
	// logged is set for a table whose changes reach the log, and inherited for one that has children which are no partitions.
	logged, inherited bool
	// deferred is set if its primary key is checked only at the end of a statement, or later.
	deferred bool
}

type column struct {
	transfer.Column
	generated bool
	// typeID is the type's OID and modifier, as the log gives them.
	typeID string
}

func (s *postgresSource) lookUp(ctx context.Context, r location.Relation) (*catalogue, error) {
	// Partitions that are attached, detached or truncated alone send no change, but show in their files.
	facts, err := location.Ask(ctx, s.conn, `
		SELECT current_database(), c.oid, c.relkind IN ('r', 'p') AND c.relpersistence = 'p', c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
			concat_ws(' ', CASE WHEN NOT has_schema_privilege(n.oid, 'USAGE') THEN format('GRANT USAGE ON SCHEMA %I TO %I;', n.nspname, current_user) END,
				CASE WHEN NOT has_table_privilege(c.oid, 'SELECT') THEN format('GRANT SELECT ON %I.%I TO %I;', n.nspname, c.relname, current_user) END),
			CASE WHEN $3 = 'log' AND c.relkind = 'p' THEN (SELECT string_agg(pg_relation_filenode(relid)::text, ' ' ORDER BY relid) FROM pg_partition_tree(c.oid)) END,
			EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2`, r.Schema, r.Name, string(s.Method))
	if err == nil && len(facts) == 0 {
		err = errors.New("it has been dropped")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot look up %s in the source: %w", r, err)
	}
	f := facts[0]
	c := &catalogue{database: f[0], oid: f[1], logged: f[2] == "t", inherited: f[3] == "t", grant: f[4], deferred: f[6] == "t"}

	// A type below OID 10000 is built in, and the same in every server. A reg type holds an OID, which is not.
	// ALTER … USING rewrites a column and may leave its type, so only the xmin of its entry tells.
	rows, err := location.Ask(ctx, s.conn, `
		WITH RECURSIVE base (attnum, oid, modifier) AS (
			SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL SELECT attnum, typbasetype, typtypmod FROM base JOIN pg_type USING (oid) WHERE typtype = 'd')
		SELECT a.attname, format_type(a.atttypid, a.atttypmod),
			CASE WHEN t.oid < 10000 AND t.typname !~ '^_?(reg|aclitem)' THEN format_type(t.oid, modifier) WHEN t.typcategory = 'A' THEN 'text[]' ELSE 'text' END,
			a.attgenerated <> '', a.atttypid || ' ' || a.atttypmod,
			concat_ws(' ', attnum, a.xmin, (SELECT string_agg(quote_literal(enumlabel), ' ' ORDER BY e.oid) FROM pg_enum e WHERE enumtypid IN (t.oid, t.typelem)))
		FROM base JOIN pg_type t USING (oid) JOIN pg_attribute a USING (attnum) WHERE a.attrelid = $1 AND t.typtype <> 'd' ORDER BY attnum`, c.oid)
	if err != nil {
		return nil, fmt.Errorf("cannot look up the columns of %s in the source: %w", r, err)
	}
	shape := []string{c.oid, f[5]}
	for _, row := range rows {
		c.columns = append(c.columns, column{transfer.Column{Name: row[0], Type: row[1], Plain: row[2]}, row[3] == "t", row[4]})
		shape = append(shape, row[0], row[4], row[5])
	}
	c.shape = transfer.Digest(shape...)
	return c, nil
}

// checkLog names all that the log method lacks at once, each with the statement that would mend it.
func (s *postgresSource) checkLog(ctx context.Context, l *transfer.Load, c *catalogue) error {
	if !c.logged || c.inherited {
		return fmt.Errorf("%s is a view, is unlogged or has tables that inherit from it, so the log does not have its changes: use --method watermark or --method full", l.Relation)
	}
	rows, err := location.Ask(ctx, s.conn, `
		SELECT lack FROM pg_roles me, pg_class c, LATERAL (VALUES
			(current_setting('server_version_num')::int < 130000, '-- the log method needs PostgreSQL 13 or later'),
			(pg_is_in_recovery(), '-- this is a standby, which can make no publication: connect to the primary'),
			(current_setting('wal_level') <> 'logical', 'ALTER SYSTEM SET wal_level = logical; -- and restart the server'),
			(NOT (rolsuper OR rolreplication OR EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'USAGE'))),
				format('ALTER ROLE %I REPLICATION;', rolname)),
			(NOT has_database_privilege(current_database(), 'CREATE'), format('GRANT CREATE ON DATABASE %I TO %I; -- for the publication', current_database(), rolname)),
			(NOT pg_has_role(relowner, 'USAGE'), format('ALTER TABLE %s OWNER TO %I; -- only its owner may publish it, or a member of that role', c.oid::regclass, rolname))
		) AS lacks (lacking, lack) WHERE lacking AND rolname = current_user AND c.oid = $1`, c.oid)
	if err != nil {
		return fmt.Errorf("cannot check the source: %w", err)
	}
	lacks := slices.Concat(rows...)

	// Publishing a table with no replica identity would make the source's own updates fail.
	rows, err = location.Ask(ctx, s.conn, `
		SELECT c.oid::regclass, c.relreplident = 'f', a.attname
		FROM pg_class c
		LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate AND (c.relreplident = 'd' AND i.indisprimary OR c.relreplident = 'i' AND i.indisreplident)
		LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])
		WHERE c.oid = $1 OR c.oid IN (SELECT relid FROM pg_partition_tree($1) WHERE isleaf) ORDER BY c.oid`, c.oid)
	if err != nil {
		return fmt.Errorf("cannot check the replica identity of %s: %w", l.Relation, err)
	}
	for _, row := range rows {
		identifies := func(key string) bool {
			return row[1] == "t" || slices.ContainsFunc(rows, func(other []string) bool { return other[0] == row[0] && other[2] == key })
		}
		lack := "ALTER TABLE " + row[0] + " REPLICA IDENTITY FULL; -- its replica identity does not hold the key"
		if slices.ContainsFunc(l.Next.Key, func(key string) bool { return !identifies(key) }) && !slices.Contains(lacks, lack) {
			lacks = append(lacks, lack)
		}
	}
	if lacks != nil {
		return fmt.Errorf("the log of %s cannot be followed yet; in the source, run:\n%s", l.Relation, strings.Join(lacks, "\n"))
	}
	if !l.Unique || c.deferred {
		l.Note("no primary key keeps the key unique at every moment, and a row that shares it with another, even within one statement, may be lost")
	}
	return nil
}
