package history

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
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
	tableName     = "TABLE_NAME"
)

var copyColumns = []string{fileName, stageLocation, pipeTime, loadTime, loadStatus, rowCount, fileSize, tableName}

// copyReader reads Snowflake's COPY_HISTORY, saved as a table.
type copyReader struct {
	*listing
	table       *delimited.Reader
	index       map[string]int
	rows, bytes *countColumn
	unloaded    sample
	// tables holds the distinct names of the tables that were loaded.
	tables     sample
	seenTables map[string]bool
}

func readCopyHistory(text *delimited.Text, opts Options) (*History, error) {
	rows, err := text.Table(delimited.Options{Columns: copyColumns, Trim: true})
	if err != nil {
		return nil, err
	}

	r := &copyReader{table: rows, seenTables: map[string]bool{}}
	r.listing = newListing(format{name: "Snowflake COPY_HISTORY"}, text.Name(), rows.Line, opts)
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

	r.noteLeftOut(r.unloaded, "load", "marked as failed, skipped or unfinished")
	if r.tables.count > 1 {
		r.warnf("the loads of %s (%s) are read as one source, and a file that two of them loaded as a rewrite: "+
			"export the loads of one table", words.Count(r.tables.count, "table"), r.tables)
	}
	h, err := r.finish()
	if err != nil {
		return nil, err
	}
	r.describeTimes(h)
	return h, nil
}

// describeTimes says which column the times of the kept files came from.
func (r *copyReader) describeTimes(h *History) {
	byLoad := 0
	for draft := range r.all() {
		if draft.status == kept && draft.byLoadTime {
			byLoad++
		}
	}

	var used []string
	if byPipe := len(h.Lines) - byLoad; byPipe > 0 {
		used = append(used, pipeTime+" for "+words.Count(byPipe, "file"))
	}
	if byLoad > 0 {
		used = append(used, loadTime+" for "+words.Count(byLoad, "file"))
		h.Warnings = append(h.Warnings, r.name+": "+loadTime+" is when today's trigger loaded a file, "+
			"not when the file arrived, so no trigger can look quicker than that one: "+
			"export "+pipeTime+" if a pipe loads the files, or else list the stage's bucket")
	}
	h.Notes = slices.Insert(h.Notes, 0, "the time of arrival is "+words.List(used, "and"))
}

func (r *copyReader) readRow(cells []string) error {
	cell := func(column string) string {
		if text := cellAt(cells, r.index[column]); !isNull(text) {
			return text
		}
		return ""
	}
	timeColumn := pipeTime
	if cell(pipeTime) == "" {
		timeColumn = loadTime
	}
	outcome := strings.ToLower(cell(loadStatus))
	isPending := strings.Contains(outcome, "progress") && cell(timeColumn) == ""

	switch {
	case cell(fileName) == "":
		return r.errorf(r.line(),
			"the line has no %s: fill it in, or remove the line if it is a total or a note", fileName)
	case strings.Contains(outcome, "fail"), strings.Contains(outcome, "skip"), isPending:
		r.unloaded.add(cell(fileName))
		return r.count()
	case cell(timeColumn) == "":
		return r.errorf(r.line(),
			"the line has no %s and no %s: fill in one of them, or remove the line", pipeTime, loadTime)
	}

	name := cell(tableName)
	if name != "" && !r.seenTables[name] {
		r.seenTables[name] = true
		r.tables.add(name)
	}

	at, errTime := r.readTime(timeColumn, cell(timeColumn))
	rows, errRows := r.rows.read(r.table, cells)
	bytes, errBytes := r.bytes.read(r.table, cells)
	if err := cmp.Or(errTime, errRows, errBytes); err != nil {
		return err
	}
	return r.add(&entry{
		at: at, object: stagedPath(cell(stageLocation), cell(fileName)),
		rows: rows, bytes: bytes, byLoadTime: timeColumn == loadTime,
	})
}

// stagedPath returns a file's whole path. Its name starts where its stage ends, so two stages may each have the name,
// and the date may be in either part.
func stagedPath(stage, name string) string {
	if stage == "" || strings.Contains(name, "://") {
		return name
	}
	return strings.TrimSuffix(stage, "/") + "/" + strings.TrimPrefix(name, "/")
}
