package importer

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"path/filepath"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
)

// Arrival is one line of an inferred history.
type Arrival struct {
	// Source comes from SourceName. Period is a label of the scenario's calendar.
	Source, Period string
	At             time.Time
	// Object may be empty for a chunk. It is _SUCCESS for a marker.
	Object string
}

// SourceName makes a name fit for a source. It is the same in a scenario file and in a history table, and no
// spreadsheet takes it for a formula.
func SourceName(name string) string {
	name = strings.TrimLeft(words.Safe(name), "=+-@ ")
	return cmp.Or(strings.TrimSpace(name), "source")
}

// ArrivalsPath returns where the inferred arrivals of the scenario file at a path are kept.
func ArrivalsPath(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + ".arrivals.csv"
}

// ArrivalsTable returns the inferred arrivals as a history table.
func (d *Draft) ArrivalsTable() []byte {
	rows := [][]string{{"source", "period", "arrived_at", "object"}}
	for _, arrival := range d.Arrivals {
		at := arrival.At.UTC().Format("2006-01-02T15:04:05.999Z")
		rows = append(rows, []string{arrival.Source, arrival.Period, at, words.Cell(arrival.Object)})
	}

	var table bytes.Buffer
	_ = csv.NewWriter(&table).WriteAll(rows) // a buffer takes every write
	return table.Bytes()
}
