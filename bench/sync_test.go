//go:build linux

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

const syncColumns = "(id bigint, customer text, note text, amount numeric(12,2), qty int, updated_at timestamptz)"

// fillSource makes the table of make_tables.sql, given its columns and the number of rows.
const fillSource = `
	CREATE TABLE t %s;
	INSERT INTO t SELECT
		i,
		'customer-' || lpad((i * 7919 %% 200000)::text, 6, '0'),
		'note ' || left(md5(i::text), 24),
		i * 104729 %% 10000000 * 0.01,
		i * 31 %% 1000,
		timestamptz '2015-01-01Z' + i * interval '15 s'
	FROM generate_series(1::bigint, %d) i;
	ALTER TABLE t ADD PRIMARY KEY (id)`

// pipeScript pipes one psql into another. Its further arguments are those of the second.
const pipeScript = `
	psql=$0 source=$1 target=$2 copy=$3
	shift 3
	$psql -X "$source" -c "$copy" | $psql -Xq -v ON_ERROR_STOP=1 "$target" "$@"`

const mergeIntoPeer = `
	MERGE INTO peer USING s ON peer.id = s.id
	WHEN MATCHED THEN UPDATE
		SET (customer, note, amount, qty, updated_at) = (s.customer, s.note, s.amount, s.qty, s.updated_at)
	WHEN NOT MATCHED THEN INSERT VALUES (s.*)`

// databases are a source and a target on one server. hatbus copies the table t, and psql copies it to the table peer.
type databases struct {
	b      *testing.B
	binary string
	psql   string
	source *testtool.Database
	target *testtool.Database
}

func newDatabases(b *testing.B, millions int) *databases {
	b.Helper()
	server := testtool.Postgres(b,
		"shared_buffers=128MB", "fsync=on", "full_page_writes=on", "autovacuum=off", "max_wal_size=8GB")
	d := &databases{
		b:      b,
		binary: build(b),
		psql:   filepath.Join(server.Programs, "psql"),
		source: server.Create(b),
		target: server.Create(b),
	}

	d.source.Do(fmt.Sprintf(fillSource, syncColumns, millions*1e6))
	d.source.Do("VACUUM ANALYZE")
	return d
}

// sync runs "hatbus sync" with a method and its flags.
func (d *databases) sync(method ...string) cost {
	d.target.Do("CHECKPOINT")
	args := append([]string{"sync", d.source.Where, d.target.Where, "--table", "t", "--method"}, method...)
	return measure(d.b, d.binary, args...)
}

// pipe copies a query's rows with psql, into statements of the target.
func (d *databases) pipe(query, format string, statements ...string) cost {
	d.target.Do("CHECKPOINT")
	copyOut := fmt.Sprintf("COPY (%s) TO STDOUT (FORMAT %s)", query, format)
	args := []string{"-c", pipeScript, d.psql, d.source.Where, d.target.Where, copyOut}
	for _, statement := range statements {
		args = append(args, "-c", statement)
	}
	return measure(d.b, "sh", args...)
}

// pipeAll copies the whole table with psql.
func (d *databases) pipeAll(format string) cost {
	d.target.Do("DROP TABLE IF EXISTS peer")
	return d.pipe("TABLE t", format,
		"CREATE TABLE peer "+syncColumns,
		"COPY peer FROM STDIN (FORMAT "+format+")",
		"ALTER TABLE peer ADD PRIMARY KEY (id)")
}

// pipeChanges merges the rows that changed since a time, with psql.
func (d *databases) pipeChanges(since string) cost {
	return d.pipe("SELECT * FROM t WHERE updated_at >= '"+since+"'", "text",
		"CREATE TEMPORARY TABLE s (LIKE peer)",
		"COPY s FROM STDIN",
		mergeIntoPeer)
}

// BenchmarkSync compares a first copy of 2,000,000 rows with psql's pipes, and a change of 6,000 with a pipe into
// MERGE.
func BenchmarkSync(b *testing.B) {
	for _, method := range [][]string{{"watermark", "--cursor", "updated_at"}, {"log"}} {
		b.Run(method[0], func(b *testing.B) {
			d := newDatabases(b, 2)

			var first, text, binary, change, merge time.Duration
			for b.Loop() {
				d.target.Do("DROP TABLE IF EXISTS t, hatbus_sync")
				text += d.pipeAll("text").wall
				binary += d.pipeAll("binary").wall
				ours := d.sync(method...)
				ours.report(b, "first-")
				first += ours.wall

				// The log of a target on the same server is the source's too, and has to be read past.
				d.sync(method...)
				d.sync(method...)

				since := d.source.Ask("SELECT now()::text")
				d.source.Do("UPDATE t SET amount = amount + 1, updated_at = now() WHERE id % 333 = 0 AND id <= 1998000")
				d.source.Do("VACUUM t")
				ours = d.sync(method...)
				ours.report(b, "change-")
				change += ours.wall
				merge += d.pipeChanges(since).wall
			}

			b.ReportMetric(float64(first)/float64(text), "first/text")
			b.ReportMetric(float64(first)/float64(binary), "first/binary")
			b.ReportMetric(float64(change)/float64(merge), "change/merge")
			b.ReportMetric(float64(first)/float64(change), "first/change")
		})
	}
}

// BenchmarkSyncMemory copies ten times the rows, and then one transaction that changes 2,000,000 of them.
func BenchmarkSyncMemory(b *testing.B) {
	d := newDatabases(b, 20)
	for b.Loop() {
		d.target.Do("DROP TABLE IF EXISTS t, hatbus_sync")
		d.sync("log").report(b, "tenfold-")
		d.source.Do("UPDATE t SET qty = qty + 1 WHERE id <= 2000000")
		d.sync("log").report(b, "transaction-")
	}
}

// BenchmarkSyncTables copies 160 tables of one row and then 1,600, and syncs each set once more with nothing changed.
func BenchmarkSyncTables(b *testing.B) {
	binary := build(b)
	server := testtool.Postgres(b, "max_locks_per_transaction=512")
	engines := map[string]func(testing.TB) *testtool.Database{"sqlite": testtool.SQLite, "postgres": server.Create}

	for name, create := range engines {
		b.Run(name, func(b *testing.B) {
			measureTables := func(count int) (first, again cost) {
				source := create(b)
				var tables []string
				for i := range count {
					tables = append(tables, fmt.Sprint("t", i))
					source.Do(fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, v text)", i))
					source.Do(fmt.Sprintf("INSERT INTO t%d VALUES (1, 'a')", i))
				}

				list := strings.Join(tables, ",")
				args := []string{"sync", source.Where, create(b).Where, "--method", "full", "--table", list}
				first = measure(b, binary, args...)
				again = measure(b, binary, args...)
				return first, again
			}

			for b.Loop() {
				fewFirst, fewAgain := measureTables(160)
				manyFirst, manyAgain := measureTables(1600)
				b.ReportMetric(manyFirst.cpu.Seconds(), "first-cpu-s")
				b.ReportMetric(manyAgain.cpu.Seconds(), "again-cpu-s")
				b.ReportMetric(float64(manyFirst.cpu)/float64(fewFirst.cpu), "first-cpu-ratio")
				b.ReportMetric(float64(manyAgain.cpu)/float64(fewAgain.cpu), "again-cpu-ratio")
				b.ReportMetric(float64(manyAgain.wall)/float64(fewAgain.wall), "again-wall-ratio")
			}
		})
	}
}
