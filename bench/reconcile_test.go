//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// duckDB returns the command that run SQL in a folder. DUCKDB names the program.
func duckDB(b *testing.B, folder, sql string) (program string, args []string) {
	b.Helper()
	program = cmp.Or(os.Getenv("DUCKDB"), "duckdb")
	if _, err := exec.LookPath(program); err != nil {
		b.Skipf("%v: install DuckDB, or set DUCKDB", err)
	}

	for _, file := range []string{"a.csv", "b.csv"} {
		sql = strings.ReplaceAll(sql, "'"+file+"'", "'"+filepath.Join(folder, file)+"'")
	}
	return program, []string{"-c", sql}
}

// makeTables writes a.csv and b.csv, with that many million rows in different orders, and returns their folder.
// The SQL in change makes further differences in b.csv.
func makeTables(b *testing.B, millions int, change string) string {
	b.Helper()
	folder := b.TempDir()
	rows := millions * 1e6
	resize := strings.NewReplacer(
		"2000011", fmt.Sprint(rows+11),
		"<= 2000000", fmt.Sprint("<= ", rows),
		"DELETE FROM", change+"DELETE FROM",
	)

	program, args := duckDB(b, folder, resize.Replace(readFile("make_tables.sql")))
	measure(b, program, args...)
	return folder
}

// reconcileIn returns the arguments that reconcile the two tables of a folder.
func reconcileIn(folder string, more ...string) []string {
	left := filepath.Join(folder, "a.csv")
	right := filepath.Join(folder, "b.csv")
	return append([]string{"reconcile", left, right, "--partition", "updated_at:month"}, more...)
}

// BenchmarkReconcile compares reconcile, which also hashes and sums every row, with DuckDB's join, which only finds
// the 100 that differ.
func BenchmarkReconcile(b *testing.B) {
	binary := build(b)
	folder := makeTables(b, 2, "")
	program, join := duckDB(b, folder, readFile("views.sql")+readFile("join.sql"))

	var ours, theirs time.Duration
	for b.Loop() {
		hatbus := measureStatus(b, 1, binary, reconcileIn(folder, "--key", "id")...)
		hatbus.report(b, "hatbus-")
		ours += hatbus.wall

		duck := measure(b, program, join...)
		duck.report(b, "duckdb-")
		theirs += duck.wall
	}
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}

// BenchmarkReconcileMemory measures the cases that could take more memory.
func BenchmarkReconcileMemory(b *testing.B) {
	binary := build(b)
	for _, c := range []struct {
		name, change, key string
		millions          int
	}{
		{name: "tenfold", key: "id", millions: 20},
		{name: "all-differ", key: "id", millions: 2, change: "UPDATE t SET qty = qty + 1; "},
		{name: "few-keys", key: "qty", millions: 2},
	} {
		b.Run(c.name, func(b *testing.B) {
			folder := makeTables(b, c.millions, c.change)
			args := reconcileIn(folder, "--key", c.key, "--out", filepath.Join(folder, "out.csv"))
			for b.Loop() {
				measureStatus(b, 1, binary, args...).report(b, "")
			}
		})
	}
}
