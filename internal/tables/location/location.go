// Package location reads a table wherever it is kept: in text or Parquet files, in SQLite or in PostgreSQL.
// It also connects to those databases, and finds tables in them, for those who do more than read.
package location

import (
	"context"
	"database/sql"
	"os"
	"slices"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// Column is what a table says of one of its columns.
type Column struct {
	Name string
	// Type is canon.Auto where the table declares none, or holds values of mixed kinds.
	Type canon.Type
	// Declared is the type in the table's own words, such as numeric(12,2), or empty.
	Declared string
	// Digits is how many decimals, or digits of a second, the type declares. It is 0 where it declares none.
	Digits int
	// FloatBits is 32 or 64 for a column of floats, and else 0.
	FloatBits int
	// Local is set where the text of a value depends on its database's settings. See Neutraliser.
	Local bool
	// Padded is set for CHAR(n), whose trailing spaces mean nothing.
	Padded bool
	// PaddedTo is the n to which the database fills the cells of a CHAR(n), or 0. A copy as text keeps those spaces.
	PaddedTo int
	// Currency is set for money. Its cells are plain numbers, but those of an export are not.
	Currency *canon.Currency
	// Unreadable is set for a type whose cells cannot be given as text without loss. Such a column cannot be scanned.
	Unreadable bool
}

// Schema is what is known of a table before its rows are read.
type Schema struct {
	// Name is how to call the table in any output. It holds no password.
	Name    string
	Columns []Column
	// Key names the primary key's columns, if there is one.
	Key []string
	// Text is set for text files, which cannot tell NULL from the empty text unless Options.Null spells it.
	Text bool
	// Start is what the first lines of text files were taken for.
	Start delimited.Start
	// Paths lists the files that are read.
	Paths []string
	// Table is the table or view that was found in a database. It is zero for files.
	Table Relation
	// relation tells a database's table from all others, with Paths.
	relation string
}

// Overlaps reports whether two tables are one, or share a file, however they were named.
func (s *Schema) Overlaps(other *Schema) bool {
	if s.relation != other.relation {
		return false
	}
	bySize := map[int64][]os.FileInfo{}
	for _, path := range s.Paths {
		if info, err := os.Stat(path); err == nil {
			bySize[info.Size()] = append(bySize[info.Size()], info)
		}
	}
	return s.Paths == nil || slices.ContainsFunc(other.Paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && slices.ContainsFunc(bySize[info.Size()], func(ours os.FileInfo) bool { return os.SameFile(ours, info) })
	})
}

// Table is open on one snapshot, and never writes.
//
// A cell is nil for NULL, and else text that loses nothing:
//
//	number   a decimal, with or without an exponent, or NaN, Infinity, -Infinity; a float is the
//	         shortest that gives it back at its own width, and a decimal keeps its declared scale
//	instant  2026-03-01 08:43:00.25, with T or a space, and with Z or an offset unless it has no zone
//	date     2026-03-01
//	time     08:43:00.25
//	boolean  true, false, t, f, 1 or 0
//	binary   \x and hexadecimal digits
type Table interface {
	Schema() *Schema
	// Scan calls row for each row, with the cells of these columns, which are valid only during the call.
	// It may be called once. It returns row's error as it is, and nil only if it has read all the rows.
	Scan(ctx context.Context, columns []int, row func(cells [][]byte) error) error
	// Place says where the row in hand is, such as "a.csv: line 7". Call it during row.
	Place() string
	// Notes says, after Scan, what was left out in reading the table.
	Notes() []string
	Close() error
}

// Revisitor is a Table that can give a row a second time, which saves keeping a copy of it.
type Revisitor interface {
	// Offset names the row in hand. Call it during row.
	Offset() int64
	// Revisit returns, after Scan, the same cells of that row, unless the table has changed since.
	Revisit(offset int64) ([][]byte, error)
}

// Neutraliser is a Table that has Local columns. Their usual text is the one that an export or a copy as text holds.
type Neutraliser interface {
	// Neutralise has Scan give a Local column in a text that is the same in every database.
	Neutralise(column int)
}

// Options say which table to read, and how.
type Options struct {
	// Table names it in a database.
	Table string
	// SkipLines is the number of lines above the header of a text file, or -1 to find the header.
	SkipLines int
	// Header names columns that the header is known to have.
	Header []string
	// Null is how a text file spells NULL, if that is known.
	Null *string
	// TempDir is where a large Parquet row group spills. If it is empty, that is the system's.
	TempDir string
	// Snapshot is one that PostgreSQL has exported, and Within a transaction of SQLite, to read in place of a new one.
	Snapshot string
	Within   *sql.Tx
	// NoTimeouts turns off the time limits that the server sets for this user's sessions.
	NoTimeouts bool
}
