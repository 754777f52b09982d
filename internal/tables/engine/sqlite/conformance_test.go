package sqlite_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/internal/conformance"
	"github.com/hatbus/hatbus/internal/tables/engine/sqlite"
	"github.com/hatbus/hatbus/internal/testtool"
)

var types = map[engine.Kind]string{
	engine.Text:      "VARCHAR(80)",
	engine.Integer:   "INTEGER",
	engine.Float:     "DOUBLE",
	engine.Decimal:   "DECIMAL TEXT",
	engine.Boolean:   "BOOLEAN",
	engine.Binary:    "BLOB",
	engine.Date:      "DATE",
	engine.Time:      "TIME",
	engine.Timestamp: "DATETIME",
	engine.Instant:   "TIMESTAMP",
	engine.JSON:      "JSON TEXT",
	engine.UUID:      "UUID",
}

func literal(kind engine.Kind, text string) string {
	switch kind {
	case engine.Boolean:
		return strconv.FormatBool(text == "t")
	case engine.Binary:
		return "x'" + strings.TrimPrefix(text, `\x`) + "'"
	}
	return ""
}

func create(tb testing.TB) *testtool.Database {
	tb.Helper()
	db := testtool.SQLite(tb)
	db.Do("PRAGMA journal_mode = wal")
	return db
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{
		Engine: sqlite.Engine{},
		SQL:    &conformance.SQL{Create: create, Types: types, Literal: literal, GeneratedKey: "INTEGER PRIMARY KEY"},
	})
}
