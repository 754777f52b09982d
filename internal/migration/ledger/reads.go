package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/fold"
)

// The names that each column of a file of reads may have.
var (
	tableColumn      = []string{"table", "table_name", "name"}
	lastReadColumn   = []string{"last_read", "last_read_at", "read_at", "last_access", "last_accessed"}
	downstreamColumn = []string{"downstream"}
)

// noDownstream lists the ways of saying that nothing is downstream.
var noDownstream = []string{"", "0", "no", "none", "false", "null"}

// ReadUse finds a table in a CSV file of last reads, by its name alone or in any schema but the new platform's. It
// returns nil if no line names it.
func ReadUse(path string, of *cutover.Table, dateOrder string) (*cutover.Use, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--reads: %w; check the path", err)
	}
	defer file.Close()

	options := delimited.Options{Columns: slices.Concat(tableColumn, lastReadColumn), Trim: true}
	rows, err := delimited.NewReader(file, path, options)
	if err != nil {
		return nil, err
	}
	columns, err := findColumns(rows)
	if err != nil {
		return nil, err
	}

	var (
		use      cutover.Use
		foundOwn bool
	)
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}

		switch matchTable(cells[columns.table], of) {
		case unrelated:
			continue
		case own:
			foundOwn = true
		case namesake:
			use.Namesake = cells[columns.table]
		}

		if columns.downstream >= 0 && !slices.Contains(noDownstream, strings.ToLower(cells[columns.downstream])) {
			use.Downstream = append(use.Downstream, cells[columns.downstream])
		}
		lastRead, ok := parseLastRead(cells[columns.lastRead], dateOrder)
		if !ok {
			return nil, rows.Errorf(rows.Line(), "%s is not a time: write one such as 2026-07-14 08:43, "+
				"give --date-order for 03/04/2026, or leave it empty for never",
				delimited.Quote(cells[columns.lastRead]))
		}
		if lastRead.After(use.LastRead) {
			use.LastRead = lastRead
		}
	}

	if foundOwn {
		use.Namesake = ""
	} else if use.Namesake == "" {
		return nil, nil
	}
	return &use, nil
}

// readColumns has the index of each column of a file of reads, or -1.
type readColumns struct{ table, lastRead, downstream int }

func findColumns(rows *delimited.Reader) (readColumns, error) {
	table, tableErr := findColumn(rows, tableColumn)
	lastRead, lastReadErr := findColumn(rows, lastReadColumn)
	downstream, downstreamErr := findColumn(rows, downstreamColumn)
	if err := cmp.Or(tableErr, lastReadErr, downstreamErr); err != nil {
		return readColumns{}, err
	}

	if table < 0 || lastRead < 0 {
		return readColumns{}, rows.Errorf(rows.Line(),
			"the header needs the columns table and last_read, and has %.200q", rows.Header())
	}

	// Ignoring a column such as downstream_jobs would let a table retire while something still needs it.
	at := slices.IndexFunc(rows.Header(), func(name string) bool {
		return strings.Contains(fold.Name(name), "downstream")
	})
	if downstream < 0 && at >= 0 {
		return readColumns{}, rows.Errorf(rows.Line(), "the column %s would be ignored: "+
			"name it downstream if it says what still needs the table, or else remove it",
			delimited.Quote(rows.Header()[at]))
	}
	return readColumns{table: table, lastRead: lastRead, downstream: downstream}, nil
}

// findColumn returns the index of the column with the first of the names that the header has, or -1.
func findColumn(rows *delimited.Reader, names []string) (int, error) {
	for _, name := range names {
		at, err := rows.Column(name)
		if err != nil || at >= 0 {
			return at, err
		}
	}
	return -1, nil
}

// match says whether a line of the file is about an old table.
type match int

const (
	unrelated match = iota
	// A namesake is in another schema. Its reads count against a retirement, but its silence does not count for one.
	namesake
	own
)

var withoutQuotes = strings.NewReplacer("[", "", "]", "", `"`, "")

func matchTable(written string, to *cutover.Table) match {
	dotted := func(name string) string { return "." + fold.Case(withoutQuotes.Replace(name)) }
	endsWith := func(name string) bool { return strings.HasSuffix(dotted(written), dotted(name)) }
	// Where nothing has said in which schema the old table lies, any may be the one.
	anySchema := to.Group.Legacy == "" && to.Old().Name == to.Name

	best := unrelated
	for _, place := range append(to.OldPlaces(), to.Old()) {
		switch {
		case !endsWith(place.Name) || endsWith(to.Group.New+"."+place.Name):
			// It is another table, or the new one.
		case anySchema || dotted(written) == dotted(place.Name) || endsWith(place.Schema+"."+place.Name):
			return own
		default:
			best = namesake
		}
	}
	return best
}

// parseLastRead returns the zero time for never.
func parseLastRead(text, dateOrder string) (at time.Time, ok bool) {
	if text == "" || strings.EqualFold(text, "null") || strings.EqualFold(text, "never") {
		return time.Time{}, true
	}

	rule := canon.Rule{Type: canon.Instant, Zone: time.UTC, DateOrder: dateOrder}
	canonical, _, _ := rule.Append(nil, []byte(text)) // what is no instant fails the next step too
	at, _, ok = canon.SplitInstant(canonical)
	// A year that does not have four digits is a mistake in a log of reads.
	return at, ok && canon.HasISODate(canonical)
}
