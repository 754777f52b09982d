package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hatbus/hatbus/internal/tables/canon"
)

// postgresTypes lists the types that are more than text.
var postgresTypes = map[uint32]canon.Type{
	pgtype.Int2OID: canon.Number, pgtype.Int4OID: canon.Number, pgtype.Int8OID: canon.Number, pgtype.OIDOID: canon.Number,
	pgtype.Float4OID: canon.Number, pgtype.Float8OID: canon.Number, pgtype.NumericOID: canon.Number, moneyOID: canon.Number,
	pgtype.TimestampOID: canon.Instant, pgtype.TimestamptzOID: canon.Instant, pgtype.DateOID: canon.Date, pgtype.TimeOID: canon.Time,
	pgtype.BoolOID: canon.Boolean, pgtype.ByteaOID: canon.Binary, pgtype.UUIDOID: canon.UUID, pgtype.JSONOID: canon.JSON, pgtype.JSONBOID: canon.JSON,
}

const (
	moneyOID        = 790
	moneyArrayOID   = 791
	regprocedureOID = 2202
	regclassOID     = 2205
	regtypeOID      = 2206
)

var floatBits = map[uint32]int{pgtype.Float4OID: 32, pgtype.Float8OID: 64}

// neutralReads has the SQL that reads a Local column, by its type. The usual text of an array of money depends on
// lc_monetary, and that of an object's name on search_path.
var neutralReads = map[uint32]string{
	moneyArrayOID: `pg_catalog.regexp_replace(%s::pg_catalog.numeric[]::pg_catalog.text,
		'(?:[.]|([.][0-9]*[1-9]))0+(?![0-9])', E'\\1', 'g')`,
	regclassOID:     qualifiedObject("pg_class"),
	regtypeOID:      qualifiedObject("pg_type"),
	regprocedureOID: qualifiedObject("pg_proc"),
}

func qualifiedObject(catalogue string) string {
	return `coalesce((pg_catalog.pg_identify_object('pg_catalog.` + catalogue + `'::pg_catalog.regclass,
		nullif(%[1]s::pg_catalog.oid, 0), 0)).identity, %[1]s::pg_catalog.text)`
}

// columnRead is the SQL that reads a column. Only a Local one has a neutral way.
type columnRead struct{ usual, neutral string }

// ListPostgres lists the tables and views. database is how errors call the database.
func ListPostgres(ctx context.Context, conn *pgconn.PgConn, database string) (*Catalog, error) {
	const query = `
		SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind IN ('r', 'p') AND NOT c.relispartition,
			c.relkind IN ('r', 'p', 'v') AND pg_catalog.has_table_privilege(c.oid, 'SELECT')
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
		ORDER BY 3 DESC, 1, 2`
	rows, err := Ask(ctx, conn, query)
	if err != nil {
		return nil, fmt.Errorf("cannot list the tables of %s: %w", database, err)
	}
	all := make([]Relation, len(rows))
	for i, row := range rows {
		all[i] = Relation{Schema: row[0], Name: row[1], Visible: row[2] == "t", table: row[3] == "t", lockable: row[4] == "t"}
	}
	return newCatalog(database, all, false), nil
}

// Ask runs a query, and returns its rows as text. NULL is the empty text.
func Ask(ctx context.Context, conn *pgconn.PgConn, query string, arguments ...string) ([][]string, error) {
	values := make([][]byte, len(arguments))
	for i, argument := range arguments {
		values[i] = []byte(argument)
	}
	result := conn.ExecParams(ctx, query, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, cell := range row {
			rows[i] = append(rows[i], string(cell))
		}
	}
	return rows, result.Err
}

// askAbout runs a query of one column, in which $1 is the relation.
func askAbout(ctx context.Context, conn *pgconn.PgConn, r Relation, query string) ([]string, error) {
	rows, err := Ask(ctx, conn, query, r.SQL())
	return slices.Concat(rows...), err
}

// PostgresKey returns the primary key. It leaves out the columns that a primary key only INCLUDEs.
func PostgresKey(ctx context.Context, conn *pgconn.PgConn, r Relation) ([]string, error) {
	return askAbout(ctx, conn, r, `
		SELECT a.attname
		FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
		WHERE c.conrelid = $1::pg_catalog.regclass AND c.contype = 'p'
		ORDER BY pg_catalog.array_position(c.conkey, a.attnum)`)
}

// postgresColumns returns the columns, and the SQL that reads each.
func postgresColumns(ctx context.Context, conn *pgconn.PgConn, r Relation) ([]Column, []columnRead, error) {
	// A domain has the output function of its base type.
	attributes, err := Ask(ctx, conn, `
		SELECT pg_catalog.format_type(atttypid, atttypmod), element.typoutput = 'pg_catalog.cash_out'::pg_catalog.regproc
		FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
		LEFT JOIN pg_catalog.pg_type element ON element.oid = t.typelem
		WHERE attrelid = $1::pg_catalog.regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, r.SQL())
	if err != nil {
		return nil, nil, err
	}
	// The description of a result gives a domain's base type and modifier, however deep they lie.
	description, err := conn.Prepare(ctx, "", "SELECT * FROM "+r.SQL(), nil)
	if err != nil {
		return nil, nil, err
	}
	if len(description.Fields) != len(attributes) {
		return nil, nil, errors.New("its columns changed while it was opened")
	}

	columns := make([]Column, len(attributes))
	reads := make([]columnRead, len(attributes))
	for i, field := range description.Fields {
		declared := attributes[i][0]
		if arrayOfMoney := attributes[i][1] == "t"; arrayOfMoney {
			field.DataTypeOID = moneyArrayOID
		}
		columns[i], reads[i] = describePostgres(field, declared)

		if field.DataTypeOID == moneyOID {
			zero, err := Ask(ctx, conn, "SELECT 0::pg_catalog.money")
			if err != nil {
				return nil, nil, err
			}
			columns[i].Currency = canon.NewCurrency(zero[0][0])
		}
	}
	return columns, reads, nil
}

func describePostgres(field pgconn.FieldDescription, declared string) (Column, columnRead) {
	oid := field.DataTypeOID
	column := Column{
		Name:      field.Name,
		Type:      cmp.Or(postgresTypes[oid], canon.Text),
		Declared:  declared,
		FloatBits: floatBits[oid],
		Padded:    oid == pgtype.BPCharOID,
	}
	read := columnRead{usual: Quote(field.Name)}
	if format, local := neutralReads[oid]; local {
		column.Local = true
		read.neutral = fmt.Sprintf(format, read.usual)
	}

	modifier := int(field.TypeModifier)
	hasClock := column.Type == canon.Instant || column.Type == canon.Time
	switch {
	case oid == moneyOID:
		// The database's own lc_monetary says how many of the stored digits are decimals, so it must stay as it is.
		read.usual += "::pg_catalog.numeric"
	case oid == pgtype.NumericOID && modifier >= 0:
		// After a header of 4, the low 11 bits are the scale, with a sign.
		column.Digits = max(0, ((modifier-4)&0x7ff^0x400)-0x400)
	case oid == pgtype.BPCharOID && modifier >= 0:
		column.PaddedTo = modifier - 4
	case hasClock && modifier < 0:
		column.Digits = 6
	case hasClock:
		column.Digits = modifier
	}
	return column, read
}
