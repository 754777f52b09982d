package history

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/hatbus/hatbus/internal/table"
	"github.com/hatbus/hatbus/internal/words"
)

// The columns of Snowflake's COPY_HISTORY that matter here.
const (
	fileName      = "FILE_NAME"
	stageLocation = "STAGE_LOCATION"
	pipeTime      = "PIPE_RECEIVED_TIME"
	loadTime      = "LAST_LOAD_TIME"
	loadStatus    = "STATUS"
	rowCount      = "ROW_COUNT"
	fileSize      = "FILE_SIZE"
)

var copyColumns = []string{fileName, stageLocation, pipeTime, loadTime, loadStatus, rowCount, fileSize}

// copyReader reads Snowflake's COPY_HISTORY, saved as a table.
type copyReader struct {
	*listing
	table       *table.Reader
	index       map[string]int
	rows, bytes *countColumn
	// timedBy counts the arrivals whose time came from each column.
	timedBy  map[string]int
	unloaded sample
}

func readCopyHistory(text *table.Text, opts Options) (*History, error) {
	rows, err := text.Table(table.Options{Columns: copyColumns, Trim: true})
	if err != nil {
		return nil, err
	}
	r := &copyReader{listing: newListing(format{name: "Snowflake COPY_HISTORY"}, text.Name(), rows.Line, opts), table: rows, timedBy: map[string]int{}}
	if r.index, err = findColumns(rows, copyColumns); err != nil {
		return nil, err
	}
	r.rows = newCountColumn(rowCount, r.index[rowCount], math.MaxInt64)
	r.bytes = newCountColumn(fileSize, r.index[fileSize], math.MaxInt64)
	if err := eachRow(rows, r.readRow); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.rows.settle(rows), r.bytes.settle(rows)); err != nil {
		return nil, err
	}

	var used []string
	for _, column := range []string{pipeTime, loadTime} {
		if count := r.timedBy[column]; count > 0 {
			used = append(used, column+" for "+words.Count(count, "file"))
		}
	}
	r.notef("the time of arrival is %s", words.List(used, "and"))
	r.noteLeftOut(r.unloaded, "load", "marked as failed, skipped or unfinished")
	if r.timedBy[loadTime] > 0 {
		r.warnf("%s is when today's trigger loaded a file, not when the file arrived, so no trigger can look quicker than that one: "+
			"export %s if a pipe loads the files, or else list the stage's bucket", loadTime, pipeTime)
	}
	return r.finish()
}

func (r *copyReader) readRow(cells []string) error {
	cell := func(column string) string {
		if text := cellAt(cells, r.index[column]); !isNull(text) {
			return text
		}
		return ""
	}
	path, status, column := cell(fileName), strings.ToLower(cell(loadStatus)), pipeTime
	if cell(pipeTime) == "" {
		column = loadTime
	}
	switch {
	case path == "":
		return r.errorf(r.line(), "the line has no %s: fill it in, or remove the line if it is a total or a note", fileName)
	case strings.Contains(status, "fail"), strings.Contains(status, "skip"), strings.Contains(status, "progress") && cell(column) == "":
		r.unloaded.add(path)
		return r.count()
	case cell(column) == "":
		return r.errorf(r.line(), "the line has no %s and no %s: fill in one of them, or remove the line", pipeTime, loadTime)
	}
	// A file's name starts where its stage ends, which may be below the date.
	if _, err := periodInPath(path); errors.Is(err, errNoDate) && cell(stageLocation) != "" {
		path = strings.TrimSuffix(cell(stageLocation), "/") + "/" + path
	}
	at, errTime := r.readStamp(column, cell(column), parseArrival)
	rows, errRows := r.rows.read(r.table, cells)
	bytes, errBytes := r.bytes.read(r.table, cells)
	if err := cmp.Or(errTime, errRows, errBytes); err != nil {
		return err
	}
	before := r.kept
	err := r.addFile(path, at, rows, bytes)
	r.timedBy[column] += r.kept - before
	return err
}
