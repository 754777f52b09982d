package location

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/canon"
)

// eachRow runs a query, and calls use after each row has been scanned into the targets.
func eachRow(ctx context.Context, tx *sql.Tx, query string, arguments, targets []any, use func()) error {
	rows, err := tx.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		use()
	}
	return rows.Err()
}

// ListSQLite lists the tables and views. database is how errors call the database.
func ListSQLite(ctx context.Context, tx *sql.Tx, database string) (*Catalog, error) {
	const query = `SELECT name, type = 'table' FROM main.sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`
	r := Relation{Schema: "main", Visible: true}
	var all []Relation
	if err := eachRow(ctx, tx, query, nil, []any{&r.Name, &r.table}, func() { all = append(all, r) }); err != nil {
		return nil, sqliteFailure(ctx, database, err)
	}
	return newCatalog(database, all, true), nil
}

// SQLiteColumns returns the columns as they are declared, and the primary key.
func SQLiteColumns(ctx context.Context, tx *sql.Tx, r Relation) (columns []Column, key []string, err error) {
	// Only table_xinfo lists generated columns. Hidden 1 is a virtual table's argument.
	const query = `SELECT name, type, pk FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1 ORDER BY cid`
	var name, declared string
	var place int
	inKey := map[int]string{}
	err = eachRow(ctx, tx, query, []any{r.Name}, []any{&name, &declared, &place}, func() {
		columns, inKey[place] = append(columns, declareSQLite(name, declared)), name
	})
	delete(inKey, 0)
	for place := range len(inKey) {
		key = append(key, inKey[place+1])
	}
	return columns, key, err
}

// sqliteTypes reads a declaration, which is free text. The first that matches counts.
var sqliteTypes = []struct {
	words *regexp.Regexp
	typ   canon.Type
}{
	{regexp.MustCompile(`(?i)\bbool(ean)?\b`), canon.Boolean},
	{regexp.MustCompile(`(?i)datetime|timestamp`), canon.Instant},
	{regexp.MustCompile(`(?i)\bdate\b`), canon.Date},
	{regexp.MustCompile(`(?i)\btime\b`), canon.Time},
	{regexp.MustCompile(`(?i)\bjsonb?\b`), canon.JSON},
	{regexp.MustCompile(`(?i)\b(uuid|guid|uniqueidentifier)\b`), canon.UUID},
	{sqliteDecimal, canon.Number},
	{regexp.MustCompile(`(?i)char|clob|text`), canon.Text},
	{regexp.MustCompile(`(?i)blob|binary|bytea`), canon.Binary},
	{regexp.MustCompile(`(?i)\b(tiny|small|medium|big)?int(eger|\d+)?\b|real|float|double`), canon.Number},
}

var (
	sqliteDecimal = regexp.MustCompile(`(?i)decimal|numeric`)
	sqliteFloat   = regexp.MustCompile(`(?i)^(real|float|double( precision)?)[\d\s(),]*$`)
	sqlitePadded  = regexp.MustCompile(`(?i)^(n|nat(ional|ive)\s+)?char(acter)?\s*\(`)
	// sqliteModifier finds the last number in brackets, and the comma before it.
	sqliteModifier = regexp.MustCompile(`(,?)\s*(\d+)\s*\)`)
)

func declareSQLite(name, declared string) Column {
	column := Column{Name: name, Declared: declared, Type: canon.Auto, Padded: sqlitePadded.MatchString(declared)}
	for _, known := range sqliteTypes {
		if known.words.MatchString(declared) {
			column.Type = known.typ
			break
		}
	}
	if sqliteFloat.MatchString(declared) {
		column.FloatBits = 64
	}
	if modifier := sqliteModifier.FindStringSubmatch(declared); modifier != nil {
		if column.Type == canon.Instant || column.Type == canon.Time || modifier[1] != "" && sqliteDecimal.MatchString(declared) {
			digits, _ := strconv.Atoi(modifier[2]) // the pattern admits only digits
			column.Digits = min(digits, maxScale)
		}
	}
	return column
}

// surveySQLite corrects the columns' types by what they hold. SQLite sorts
// numbers before text and text before blobs, so the least and the greatest value tell all.
func surveySQLite(ctx context.Context, tx *sql.Tx, r Relation, columns []Column) error {
	// A query may have 2,000 aggregates.
	for columns := range slices.Chunk(columns, 600) {
		var selected []string
		var targets []any
		held := make([]struct {
			least, greatest string
			bits            bool
		}, len(columns))
		for i, column := range columns {
			// The column's own collation may be one that only its application has.
			value, bits := "t."+Quote(column.Name)+" COLLATE BINARY", "0"
			if column.Type == canon.Boolean {
				bits = fmt.Sprintf("coalesce(min(%s IN (0, 1)), 0)", value)
			}
			selected = append(selected, fmt.Sprintf("typeof(min(%s)), typeof(max(%[1]s)), %s", value, bits))
			targets = append(targets, &held[i].least, &held[i].greatest, &held[i].bits)
		}
		err := eachRow(ctx, tx, "SELECT "+strings.Join(selected, ", ")+" FROM "+r.SQL()+" AS t", nil, targets, func() {
			for i, h := range held {
				if !h.bits && h.least != "null" {
					columns[i].hold(storageClasses[h.least], storageClasses[h.greatest])
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var storageClasses = map[string]canon.Type{"integer": canon.Number, "real": canon.Number, "text": canon.Text, "blob": canon.Binary}

// hold gives a column the type of its values, unless its declaration says what its text stands for.
func (c *Column) hold(least, greatest canon.Type) {
	held := least
	if least != greatest {
		held = canon.Auto
	}
	textual := slices.Contains([]canon.Type{canon.Date, canon.Instant, canon.Time, canon.JSON, canon.UUID}, c.Type) || sqliteDecimal.MatchString(c.Declared)
	if held == c.Type || held == canon.Text && textual {
		return
	}
	if held != canon.Auto {
		c.Digits = 0
		if c.Type != canon.Auto {
			c.Declared += " that holds " + map[canon.Type]string{canon.Number: "numbers", canon.Text: "text", canon.Binary: "blobs"}[held]
		}
	}
	c.Type = held
}
