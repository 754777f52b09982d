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

// duckDB returns the arguments that run SQL in a folder. DUCKDB names the program.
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

func script(name string) string { return string(must(os.ReadFile(name))) }

// makeTables writes a.csv and b.csv, with that many million rows in different orders, and returns their folder.
func makeTables(b *testing.B, millions int, change string) string {
	b.Helper()
	folder := b.TempDir()
	sql := strings.NewReplacer("2000011", fmt.Sprint(millions*1e6+11), "<= 2000000", fmt.Sprint("<= ", millions*1e6), "DELETE FROM", change+"DELETE FROM")
	program, args := duckDB(b, folder, sql.Replace(script("make_tables.sql")))
	measure(b, program, args...)
	return folder
}

func reconcileIn(folder string, more ...string) []string {
	return append([]string{"reconcile", filepath.Join(folder, "a.csv"), filepath.Join(folder, "b.csv"), "--partition", "updated_at:month"}, more...)
}

// BenchmarkReconcile holds reconcile, which also hashes and sums every row, against DuckDB's join, which only finds the 100 that differ.
func BenchmarkReconcile(b *testing.B) {
	binary, folder := build(b), makeTables(b, 2, "")
	program, join := duckDB(b, folder, script("views.sql")+script("join.sql"))
	var ours, theirs time.Duration
	for b.Loop() {
		hatbus, duck := measureStatus(b, 1, binary, reconcileIn(folder, "--key", "id")...), measure(b, program, join...)
		ours, theirs = ours+hatbus.wall, theirs+duck.wall
		hatbus.report(b, "hatbus-")
		duck.report(b, "duckdb-")
	}
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}

// BenchmarkReconcileMemory measures the cases that could take more of it.
func BenchmarkReconcileMemory(b *testing.B) {
	binary := build(b)
	for _, c := range []struct {
		name, change, key string
		millions          int
	}{
		{"tenfold", "", "id", 20},
		{"all-differ", "UPDATE t SET qty = qty + 1; ", "id", 2},
		{"few-keys", "", "qty", 2},
	} {
		b.Run(c.name, func(b *testing.B) {
			folder := makeTables(b, c.millions, c.change)
			for b.Loop() {
				measureStatus(b, 1, binary, reconcileIn(folder, "--key", c.key, "--out", filepath.Join(folder, "out.csv"))...).report(b, "")
			}
		})
	}
}
