package merge

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// nearestTypes gives the declaration for a type of PostgreSQL, by the first pattern that matches, and else it is TEXT.
// The word TEXT keeps SQLite from making a number of a value. A float holds any decimal of 15 digits.
var nearestTypes = []struct {
	plain    *regexp.Regexp
	declared string
}{
	{regexp.MustCompile(`^(smallint|integer|bigint|oid)$`), "INTEGER"},
	{regexp.MustCompile(`^(real|double precision)$`), "REAL"},
	{regexp.MustCompile(`^numeric(\((\d|1[0-5]),\d+\))$`), "DECIMAL$1"},
	{regexp.MustCompile(`^(numeric(\(.*\))?|money)$`), "DECIMAL TEXT"},
	{regexp.MustCompile(`^boolean$`), "BOOLEAN"},
	{regexp.MustCompile(`^bytea$`), "BLOB"},
	{regexp.MustCompile(`^timestamp.* zone$`), "TIMESTAMP"},
	{regexp.MustCompile(`^date$`), "DATE"},
	{regexp.MustCompile(`^time.* without time zone$`), "TIME"},
	{regexp.MustCompile(`^jsonb?$`), "JSON TEXT"},
	{regexp.MustCompile(`^uuid$`), "UUID TEXT"},
	{regexp.MustCompile(`^character(\(\d+\))$`), "CHAR$1"},
}

func nearestType(plain string) string {
	for _, nearest := range nearestTypes {
		if nearest.plain.MatchString(plain) {
			return nearest.plain.ReplaceAllString(plain, nearest.declared)
		}
	}
	return "TEXT"
}

var (
	usualType = regexp.MustCompile(`^(?i)([a-z]\w*( TEXT| PRECISION)? ?(\([\d, ]+\))?)?$`)
	// By SQLite's rules of affinity, these keep a value as it comes, unless they also have INT in them.
	keepsText = regexp.MustCompile(`(?i)char|clob|text|blob|^$`)
	hasInt    = regexp.MustCompile(`(?i)int`)
	isFloat   = regexp.MustCompile(`(?i)real|float|double`)
)

// declaration makes a declared type, which may be any text, safe to use again. ANY keeps values as they are only in a strict table.
func declaration(declared string) string {
	switch {
	case strings.EqualFold(declared, "ANY"):
		return ""
	case usualType.MatchString(declared):
		return declared
	}
	return location.Quote(declared)
}

func (s *sqliteFile) bind(_ context.Context, l *transfer.Load, from transfer.Column, into *column) error {
	nearest := nearestType(from.Plain)
	if !l.Postgres {
		nearest = declaration(from.Type)
	}
	if into.lacking {
		into.typ = nearest
	}
	switch into.staged = into.typ; {
	case strings.EqualFold(into.typ, nearest):
	case hasInt.MatchString(into.typ) || !keepsText.MatchString(into.typ) && !isFloat.MatchString(into.typ):
		into.exactly = "numeric"
	case !keepsText.MatchString(into.typ):
		into.exactly = "real"
	}
	return nil
}

var plainMoney = strings.NewReplacer("$", "", ",", "")

// value returns a cell as the driver takes it.
func (c *column) value(cell transfer.Cell) (any, error) {
	text := string(cell.Data)
	switch {
	case cell.Class == transfer.Null || cell.Class == transfer.Unchanged:
		return nil, nil
	case cell.Class == transfer.Blob:
		return []byte(text), nil
	case c.from == "bytea":
		return hex.AppendDecode([]byte{}, cell.Data[len(`\x`):])
	case c.from == "boolean":
		return text == "t", nil
	case cell.Class == transfer.Real || (c.from == "real" || c.from == "double precision") && text != "NaN":
		// SQLite would make NULL of a NaN, so that stays text.
		return strconv.ParseFloat(text, 64)
	case c.from == "money":
		text = plainMoney.Replace(text)
	case strings.HasPrefix(c.from, "timestamp") && strings.HasSuffix(text, "+00"):
		text += ":00" // as SQLite's date functions want it
	}
	if c.exactly != "" && !c.survives(text) {
		return nil, fmt.Errorf("%w: declare it as TEXT", errNarrow(c.name, c.typ, text))
	}
	if cell.Class == transfer.Integer || c.from == "bigint" || c.from == "integer" || c.from == "smallint" {
		return strconv.ParseInt(text, 10, 64)
	}
	return text, nil
}

// survives reports whether a column that makes a number of all that looks like one gives this text back.
func (c *column) survives(text string) bool {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && c.exactly != "real" {
		return strconv.FormatInt(n, 10) == text
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return true
	}
	if strings.Contains(text, ".") && (strings.HasPrefix(c.from, "numeric") || c.from == "money") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return strconv.FormatFloat(f, 'f', -1, 64) == text
}
