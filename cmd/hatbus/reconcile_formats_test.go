package main

// A table is equal to itself in every format, and one changed cell is reported as that cell and nothing else.
// The tables are drawn and written by testdata/writers/random_table.py, which shares no code with hatbus.

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/testtool"
)

var (
	tableSeeds     = flag.Int("table-seeds", 2, "how many random tables TestEveryFormatAgainstEveryOther draws")
	firstTableSeed = flag.Int("first-table-seed", 1, "the seed of the first of them")
)

// comparison is what the tests read of the JSON of reconcile.
type comparison struct {
	Equal   bool
	Left    struct{ Rows int }
	Samples []struct {
		Kind, Column string
		Key          []string
		Left, Right  *string
	}
}

func (c comparison) String() string {
	samples, _ := json.Marshal(c.Samples[:min(len(c.Samples), 3)]) // it was read from JSON
	return fmt.Sprintf("equal: %v, %d rows, %d differences: %s", c.Equal, c.Left.Rows, len(c.Samples), samples)
}

// reconcileTables runs reconcile, and fails the test unless it reaches a verdict that its exit status agrees with.
func reconcileTables(t *testing.T, args ...string) comparison {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "hatbus", slices.Concat([]string{"reconcile", "--format", "json"}, args)...)
	cmd.Env = append(os.Environ(), quickExit)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()

	var result comparison
	if unread := json.Unmarshal(stdout, &result); unread != nil || result.Equal != (err == nil) {
		t.Fatalf("%v: %s", errors.Join(err, unread), &stderr)
	}
	return result
}

// drawnTable is the writer's description of what it wrote.
type drawnTable struct {
	Rows    int
	Null    string
	Types   map[string]string
	Formats []drawnFormat

	folder   string
	postgres string
}

// drawnFormat names a format, and the cell that its changed version has changed.
type drawnFormat struct{ Name, ID, Column string }

const (
	postgresFormat = "postgres.sql"
	// exportFormat is what PostgreSQL's COPY makes of the table.
	exportFormat = "export.csv"
)

func (f drawnFormat) declaresTypes() bool {
	return f.Name == postgresFormat || strings.HasSuffix(f.Name, "parquet")
}

func TestEveryFormatAgainstEveryOther(t *testing.T) {
	t.Parallel()
	server := testtool.Postgres(t)
	for seed := *firstTableSeed; seed < *firstTableSeed+*tableSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			table := drawTable(t, seed, server.Create(t))
			for i, left := range table.Formats {
				for _, right := range table.Formats[i+1:] {
					table.comparePair(t, left, right)
				}
			}
			if t.Failed() {
				t.Logf("to repeat: go test ./cmd/hatbus -run TestEveryFormat -first-table-seed %d -table-seeds 1", seed)
			}
		})
	}
}

func drawTable(t *testing.T, seed int, database *testtool.Database) *drawnTable {
	t.Helper()
	table := &drawnTable{folder: t.TempDir(), postgres: database.Where}
	var stderr bytes.Buffer
	writer := testtool.PyArrow(t, "testdata/writers/random_table.py", strconv.Itoa(seed), table.folder)
	writer.Stderr = &stderr
	description, err := writer.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	if err := json.Unmarshal(description, table); err != nil {
		t.Fatal(err)
	}

	for _, version := range []string{"same", "changed"} {
		statements, err := os.ReadFile(filepath.Join(table.folder, version, postgresFormat))
		if err != nil {
			t.Fatal(err)
		}
		database.Do(string(statements))
		query := fmt.Sprintf("COPY %s TO STDOUT (FORMAT csv, HEADER, NULL '%s')", version, table.Null)
		exportTable(t, database, query, filepath.Join(table.folder, version, exportFormat))
	}

	export := table.Formats[slices.IndexFunc(table.Formats,
		func(f drawnFormat) bool { return f.Name == postgresFormat })]
	export.Name = exportFormat
	table.Formats = append(table.Formats, export)
	return table
}

// exportTable saves the output of a COPY.
func exportTable(t *testing.T, database *testtool.Database, query, path string) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), database.Where)
	if err != nil {
		t.Fatal(err)
	}
	var export bytes.Buffer
	_, err = conn.CopyTo(t.Context(), &export, query)
	if err := errors.Join(err, conn.Close(t.Context()), os.WriteFile(path, export.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// comparePair demands that two formats are equal, and that the changed cell of the right one is found.
func (d *drawnTable) comparePair(t *testing.T, left, right drawnFormat) {
	t.Helper()
	typed := left.declaresTypes() || right.declaresTypes()
	if right.Name == exportFormat && !typed {
		// Nothing says here that PostgreSQL's 9.999999999999999e+22 and Python's 1e+23 are one float.
		return
	}

	flags := []string{"--key", "id"}
	if d.Null != "" {
		flags = append(flags, "--null", d.Null)
	}
	for column, typ := range d.Types {
		if !typed {
			flags = append(flags, "--type", column+"="+typ)
		}
	}
	compare := func(leftVersion, rightVersion string) comparison {
		leftWhere, leftTable := d.locate(left, leftVersion)
		rightWhere, rightTable := d.locate(right, rightVersion)
		return reconcileTables(t,
			append(flags, leftWhere, rightWhere, "--table", leftTable, "--right-table", rightTable)...)
	}

	if got := compare("same", "same"); !got.Equal || got.Left.Rows != d.Rows {
		t.Errorf("%s against %s: %v", left.Name, right.Name, got)
		return
	}

	// The sides take turns to have the changed cell.
	changed := right
	versions := []string{"same", "changed"}
	if (len(left.Name)+len(right.Name))%2 == 0 {
		changed = left
		slices.Reverse(versions)
	}
	got := compare(versions[0], versions[1])
	if len(got.Samples) != 1 || got.Samples[0].Column != changed.Column || got.Samples[0].Key[0] != changed.ID ||
		got.Equal {
		t.Errorf("%s against %s, with a change in %+v: %v", left.Name, right.Name, changed, got)
	}
}

// locate returns a location, and the name of the table there.
func (d *drawnTable) locate(format drawnFormat, version string) (where, table string) {
	path := filepath.Join(d.folder, version, format.Name)
	switch {
	case format.Name == postgresFormat:
		return d.postgres, version
	case filepath.Ext(path) == ".db":
		return "sqlite:" + path, "t"
	}
	return path, "t"
}
