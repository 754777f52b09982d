package replicate_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

const (
	stamped = `CREATE TABLE t (id int PRIMARY KEY, v text, at timestamptz DEFAULT now());
		INSERT INTO t VALUES (1, 'a', '2026-01-01 10:00:00.000001Z');`
	rows = "SELECT id, v FROM t"
)

func TestWatermark(t *testing.T) {
	cases(t, "postgres sqlite", map[string]func(*pair){
		"a commit that comes after a later stamp": func(p *pair) {
			p.start(watermark, stamped)
			written := p.source.Hold("INSERT INTO t VALUES (2, 'slow')")
			idle := p.source.Hold("SELECT 1")
			p.after("INSERT INTO t VALUES (4, 'quick')")
			written("")
			p.after("INSERT INTO t VALUES (5, 'quick')")
			idle("INSERT INTO t VALUES (3, 'stamped with its start')")
			p.run()
			p.same(rows)
			p.counted(p.run(), 1, 0, 0)
		},
		"a late commit with a stamp that the writer chose": func(p *pair) {
			p.start(watermark, stamped)
			commit := p.source.Hold("INSERT INTO t VALUES (2, 'slow', '2026-01-01 10:01Z')")
			p.after("INSERT INTO t VALUES (3, 'quick', '2026-01-01 10:02Z')")
			commit("")
			p.run()
			p.same(rows)
		},
		"a late commit with a sequence": func(p *pair) {
			p.noted(p.start(watermark, "CREATE TABLE t (id int PRIMARY KEY, v text, at bigserial)"),
				"overlap of 1000 values")
			commit := p.source.Hold("INSERT INTO t VALUES (0, 'slow')")
			p.after("INSERT INTO t SELECT i, 'quick' FROM generate_series(1, 1500) i")
			commit("")
			p.run()
			p.same(rows)
		},
		"a tie": func(p *pair) {
			p.start(watermark, stamped)
			p.counted(p.after("INSERT INTO t VALUES (2, 'b', '2026-01-01 10:00:00.000001Z')"), 2, 1, 0)
			p.same(rows)
		},
		"no stamp, or only one of two": func(p *pair) {
			p.Settings = watermark
			p.Cursor = []string{"created_at", "at"}
			p.after(stamped + "ALTER TABLE t ADD created_at timestamptz")
			p.after("INSERT INTO t VALUES (2, 'none', NULL, NULL), (3, 'created', NULL, now())")
			p.same(rows)
		},
		"rows that move while they are read": func(p *pair) {
			p.source.Do(stamped + "INSERT INTO t SELECT i, repeat('x', 200) FROM generate_series(2, 50000) i")
			before := p.source.Ask("SELECT count(*), sum(id) FROM t")
			move := sync.OnceFunc(func() { p.source.Do("UPDATE t SET id = -id, at = now() WHERE id > 49000") })
			p.Settings = watermark
			p.Progress = func(int) { move() }
			p.run()
			p.target.Want("SELECT count(*), sum(id) FROM t", before)
			p.Deletes = true
			p.run()
			p.same("SELECT count(*), sum(id) FROM t")
		},
		"any zone, and every digit": func(p *pair) {
			// With no zone, the moment that the snapshot took is read again.
			for typ, read := range map[string]int64{"timestamptz": 1, "timestamp": 2} {
				p.start(watermark, "DROP TABLE IF EXISTS t;"+strings.Replace(stamped, "timestamptz", typ, 1)+
					"INSERT INTO t VALUES (2, 'b', '2026-01-01 10:00:00.000002Z')")
				for _, zone := range []string{"Pacific/Kiritimati", "America/Los_Angeles"} {
					p.Source = p.source.Where + "&timezone=" + zone + "&datestyle=German"
					p.counted(p.run(), read, 0, 0)
				}
			}
		},
		"deletes": func(p *pair) {
			p.start(watermark, stamped+"INSERT INTO t VALUES (2, 'b')")
			p.noted(p.after("DELETE FROM t WHERE id = 1"), "deletes are not seen")
			p.target.Want(rows, "1,a | 2,b")
			p.Deletes = true
			p.counted(p.run(), 1, 0, 1)
			p.same(rows)
		},
		"a late commit with an application's clock": func(p *pair) {
			p.start(watermark, stamped)
			commit := p.source.Hold("INSERT INTO t VALUES (2, 'slow', now() - interval '1 s')")
			p.after("INSERT INTO t VALUES (3, 'quick')")
			commit("")
			p.run()
			p.same(rows)
		},
		"a key that changes with no stamp": func(p *pair) {
			p.start(watermark, stamped+"INSERT INTO t VALUES (2, 'b')")
			p.Deletes = true
			p.noted(p.after("UPDATE t SET id = 10 WHERE id = 1"), "the cursor missed")
			p.same(rows)
		},
		"a stamp in the future": func(p *pair) {
			p.start(watermark, stamped+"INSERT INTO t VALUES (2, 'b', '9999-01-01'), (3, 'c', 'infinity')")
			p.after("INSERT INTO t VALUES (4, 'd')")
			p.same(rows)
		},
		"a new column": func(p *pair) {
			p.start(watermark, stamped+"INSERT INTO t VALUES (2, 'b')")
			p.noted(p.after("ALTER TABLE t ADD n int DEFAULT 7"), `"n" was added`)
			p.same("SELECT id, n FROM t")
			p.after("ALTER TABLE t DROP v; INSERT INTO t VALUES (3)")
			p.target.Want(rows, "1,a | 2,b | 3,NULL")
		},
		"a user who sees no others": func(p *pair) {
			user := p.source.Ask("SELECT current_database()")
			p.source.Do(stamped + fmt.Sprintf("CREATE USER %s PASSWORD 'secret'", user))
			p.Settings = watermark
			p.Source = "postgres://" + user + ":secret@" + strings.SplitN(p.Source, "@", 2)[1]
			_, grant, _ := strings.Cut(p.refused("may not read"), "\n")
			p.noted(p.after(grant), "overlap of 10m")
		},
		"a cursor of text": func(p *pair) {
			p.Settings = watermark
			p.source.Do("CREATE TABLE t (id int PRIMARY KEY, at text)")
			p.refused("no order in time", "ALTER TABLE")
		},
	})
}

func TestSQLiteSource(t *testing.T) {
	t.Parallel()
	for _, target := range []*testtool.Database{testtool.SQLite(t), testtool.Postgres(t).Create(t)} {
		p := newPair(t, testtool.SQLite(t), target)
		p.Settings = watermark
		p.Verify = true
		p.Deletes = true

		first := p.after(`
			CREATE TABLE t (a TEXT, b INT, v, price DECIMAL(10,2), f REAL, raw BLOB, ok BOOLEAN, at DATETIME,
				PRIMARY KEY (a, b));
			INSERT INTO t VALUES
				('x', 1, 'tab	\N', 1.5, 0.1, x'00ff', 1, '2026-01-01 10:00:00'),
				('x', 2, 7, 2, 1e300, x'', 0, '2026-01-01T13:30:00+03:00')`)
		p.counted(first, 2, 2, 0)

		second := p.after(`
			INSERT INTO t (a, b, at) VALUES ('y', 9007199254740993, '2026-01-01 10:31:00'), ('z', 1, NULL);
			DELETE FROM t WHERE b = 2`)
		p.counted(second, 2, 2, 1)
		p.same("SELECT a, b, v, f, raw FROM t")
		p.Settings = byLog
		p.refused("has no log")
	}
}
