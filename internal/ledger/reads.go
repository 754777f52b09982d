package ledger

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/canon"
	"github.com/hatbus/hatbus/internal/cutover"
	"github.com/hatbus/hatbus/internal/table"
)

// The names that each column of a file of reads may have.
var (
	tableColumn      = []string{"table", "table_name", "name"}
	lastReadColumn   = []string{"last_read", "last_read_at", "read_at", "last_access", "last_accessed"}
	downstreamColumn = []string{"downstream"}
)

// ReadUse finds a table in a CSV file of last reads, by its name alone or in any schema but the new platform's. It returns nil if no line names it.
func ReadUse(path string, of *cutover.Table, dateOrder string) (use *cutover.Use, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--reads: %w; check the path", err)
	}
	defer file.Close()
	rows, err := table.NewReader(file, path, table.Options{Columns: slices.Concat(tableColumn, lastReadColumn), Trim: true})
	if err != nil {
		return nil, err
	}
	places := [...]int{-1, -1, -1}
	for i, names := range [][]string{tableColumn, lastReadColumn, downstreamColumn} {
		for _, name := range names {
			if places[i] < 0 && err == nil {
				places[i], err = rows.Column(name)
			}
		}
	}
	if err != nil {
		return nil, err
	} else if min(places[0], places[1]) < 0 {
		return nil, rows.Errorf(rows.Line(), "the header needs the columns table and last_read, and has %.200q", rows.Header())
	}
	rule, bare := canon.Rule{Type: canon.Instant, Zone: time.UTC, DateOrder: dateOrder}, strings.NewReplacer("[", "", "]", "", `"`, "")
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return use, nil
		} else if err != nil {
			return nil, err
		}
		names := func(name string) bool {
			return strings.HasSuffix("."+strings.ToLower(bare.Replace(cells[places[0]])), "."+strings.ToLower(bare.Replace(name)))
		}
		if name := of.Old().Name; !names(name) || names(of.Group.New+"."+name) {
			continue
		}
		if use == nil {
			use = &cutover.Use{}
		}
		if places[2] >= 0 && !slices.Contains([]string{"", "0", "no", "none", "false", "null"}, strings.ToLower(cells[places[2]])) {
			use.Downstream = append(use.Downstream, cells[places[2]])
		}
		if text := cells[places[1]]; text != "" && !strings.EqualFold(text, "null") && !strings.EqualFold(text, "never") {
			canonical, _, _ := rule.Append(nil, []byte(text)) // what is no instant fails the next step too
			at, _, ok := canon.SplitInstant(canonical)
			if !ok {
				return nil, rows.Errorf(rows.Line(), "%s is not a time: write one such as 2026-07-14 08:43, give --date-order for 03/04/2026, or leave it empty for never", table.Quote(text))
			} else if at.After(use.LastRead) {
				use.LastRead = at
			}
		}
	}
}
