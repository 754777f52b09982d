package replicate_test

// A source's changes must all arrive, whatever its schema and settings, and a sync must never break the application
// that writes to it.

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/testtool"
)

const partitioned = `
	CREATE TABLE t (id int PRIMARY KEY, v text, at timestamptz DEFAULT now()) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
	CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20);
	INSERT INTO t VALUES (1, 'a'), (11, 'b');`

const attachLow = "ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (10)"

func TestPartitions(t *testing.T) {
	cases(t, "sqlite", map[string]func(*pair){
		"a table together with its partition": func(p *pair) {
			p.source.Do(partitioned)
			p.Settings = byLog
			p.Tables = []string{"low", "t"}
			p.refused("low is a partition of t")
			p.source.Want(ownSlots, "0")
		},
		"one that is changed while it is detached": func(p *pair) {
			p.start(byLog, partitioned)
			p.source.Do("ALTER TABLE t DETACH PARTITION low")
			p.source.Do("UPDATE low SET v = 'changed'")
			p.after(attachLow)
			p.same(rows)
		},
		"the same under a watermark that moves on": func(p *pair) {
			p.start(watermark, partitioned)
			p.source.Do("ALTER TABLE t DETACH PARTITION low; UPDATE low SET v = 'changed', at = now()")
			p.after("INSERT INTO t VALUES (12, 'later')")
			p.after(attachLow)
			p.same(rows)
		},
		"a new one costs a watermark nothing": func(p *pair) {
			p.start(watermark, partitioned)
			if p.after("CREATE TABLE later PARTITION OF t FOR VALUES FROM (20) TO (30)").Whole {
				p.Error("every row was read again")
			}
		},
		"one that comes and goes between two runs": func(p *pair) {
			p.start(byLog, partitioned)
			p.source.Do("CREATE TABLE brief PARTITION OF t FOR VALUES FROM (20) TO (30); " +
				"INSERT INTO t VALUES (21, 'brief')")
			p.after("DROP TABLE brief")
			p.same(rows)
		},
		"one that is unlogged": func(p *pair) {
			p.source.Do(partitioned + "ALTER TABLE low SET UNLOGGED")
			p.Settings = byLog
			p.after(p.remedy("low SET LOGGED"))
			p.after("UPDATE t SET v = 'changed'")
			p.same(rows)
		},
		"a new one that has no replica identity": func(p *pair) {
			p.source.Do(strings.Replace(partitioned, "PRIMARY KEY", "", 1))
			p.Settings = byLog
			p.Key = []string{"id"}
			p.noted(p.after(p.remedy("REPLICA IDENTITY FULL")), "a new partition will not inherit")

			p.source.Do("CREATE TABLE later PARTITION OF t FOR VALUES FROM (20) TO (30); INSERT INTO t VALUES (21)")
			p.source.Do(p.remedy("ALTER TABLE later REPLICA IDENTITY FULL", "the application cannot update"))
			p.after("UPDATE t SET v = 'changed'")
			p.same(rows)
		},
	})
}

func TestKeysThatRowsShareForAMoment(t *testing.T) {
	const deferrable = "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text); ALTER TABLE t REPLICA IDENTITY FULL;"
	cases(t, "postgres sqlite", map[string]func(*pair){
		"a deferrable key is shifted": func(p *pair) {
			p.start(byLog, deferrable+"INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'b')")
			p.counted(p.after("UPDATE t SET id = id + 1"), 3, 2, 1)
			p.same(rows)
		},
		"in a transaction larger than memory may hold": func(p *pair) {
			p.start(byLog, deferrable+
				"INSERT INTO t SELECT i, repeat('x', 1500) || i % 3 FROM generate_series(1, 4000) i")
			if p.after("UPDATE t SET id = id + 1; UPDATE t SET id = id + 2").Whole {
				p.Error("every row was read again")
			}
			p.same("SELECT id, substr(v, 1501) FROM t")
		},
		"a key that is only part of the replica identity": func(p *pair) {
			p.Settings = byLog
			p.Key = []string{"id"}
			p.after("CREATE TABLE t (id int, v text, PRIMARY KEY (id, v)); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
			p.after("UPDATE t SET id = id + 1")
			p.same(rows)
		},
		"a key that stays shared": func(p *pair) {
			p.Settings = byLog
			p.Key = []string{"id"}
			p.after("CREATE TABLE t (id int, v text); ALTER TABLE t REPLICA IDENTITY FULL; " +
				"INSERT INTO t VALUES (1, 'a')")
			p.source.Do("INSERT INTO t VALUES (1, 'b')")
			p.refused("NULL or repeated")
			p.target.Want(rows, "1,a")
		},
	})
}

func TestStampsThatMislead(t *testing.T) {
	// late lets a transaction begin and a run go by. The transaction then writes, with a stamp from before its start.
	late := func(columns, stamp string, cursor ...string) func(*pair) {
		return func(p *pair) {
			p.Settings = engine.Settings{Method: engine.Watermark, Cursor: cursor}
			p.after("CREATE TABLE t (id int PRIMARY KEY, v text, " + columns + ")")
			commit := p.source.Hold("SELECT 1")
			p.run()
			p.after("INSERT INTO t VALUES (1, 'quick')")
			commit("INSERT INTO t VALUES (2, 'slow', " + stamp + ")")
			p.run()
			p.same(rows)
		}
	}
	ahead := func(zone string) func(*pair) {
		return func(p *pair) {
			now := "(now() AT TIME ZONE '" + zone + "')"
			p.start(watermark, "CREATE TABLE t (id int PRIMARY KEY, v text, at timestamp DEFAULT "+now+"); "+
				"INSERT INTO t VALUES (1, 'now'), (2, 'now'); INSERT INTO t VALUES (3, 'ahead', "+now+
				" + interval '3 hours')")
			if got := p.after("INSERT INTO t VALUES (4, 'later')"); got.Read > 2 {
				p.Errorf("%d rows were read, and only two are new or ahead", got.Read)
			}
			p.same(rows)
		}
	}

	cases(t, "sqlite", map[string]func(*pair){
		"a column that rounds": late("at timestamptz DEFAULT now(), coarse timestamptz(0)",
			"NULL, date_trunc('second', now())", "at", "coarse"),
		"a writer that cuts":       late("at timestamptz DEFAULT date_trunc('milliseconds', now())", "DEFAULT", "at"),
		"ahead, in UTC":            ahead("UTC"),
		"ahead, in a western zone": ahead("America/Los_Angeles"),
		"ahead, in an eastern one": ahead("Asia/Tokyo"),
		"ahead of a sequence": func(p *pair) {
			p.start(watermark, "CREATE TABLE t (id int PRIMARY KEY, v text, at bigserial); INSERT INTO t VALUES (1); "+
				"INSERT INTO t VALUES (2, 'ahead', 1e6)")
			p.noted(p.after("INSERT INTO t VALUES (3)"), "ahead of the cursor's sequence")
			p.same(rows)
		},
	})
}

func TestStampsAheadInSQLite(t *testing.T) {
	t.Parallel()
	for name, stamp := range map[string]func(time.Time) string{
		"with Z":       func(at time.Time) string { return at.UTC().Format("'2006-01-02T15:04:05Z'") },
		"with no zone": func(at time.Time) string { return at.UTC().Format("'2006-01-02 15:04:05'") },
		"in a local one": func(at time.Time) string {
			return at.UTC().Add(-8 * time.Hour).Format("'2006-01-02 15:04:05'")
		},
		"as Unix time": func(at time.Time) string { return fmt.Sprint(at.Unix()) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, testtool.SQLite(t), testtool.SQLite(t))
			insert := func(id int, at time.Time) string {
				return fmt.Sprintf("INSERT INTO t VALUES (%d, 'v', %s);", id, stamp(at))
			}
			p.start(watermark, "CREATE TABLE t (id INTEGER PRIMARY KEY, v, at);"+
				insert(1, time.Now())+insert(2, time.Now().Add(3*time.Hour)))
			p.after(insert(3, time.Now()))
			p.same(rows)
		})
	}
}

// with adds settings to a PostgreSQL URL.
func with(where string, settings ...string) string {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		where += "&" + name + "=" + url.QueryEscape(value)
	}
	return where
}

func TestMoney(t *testing.T) {
	t.Parallel()
	server := testtool.Postgres(t)
	yen := "lc_monetary=" + server.AddLocale(t, "ja_JP")
	euro := "lc_monetary=" + server.AddLocale(t, "de_DE")
	const table = "CREATE TABLE t (id int PRIMARY KEY, v money, list money[]);"

	// The source is written and the target read through sessions of their own locale.
	locales := func(p *pair, source, target string) {
		p.Source = with(p.Source, source)
		p.source = testtool.Open(p.T, p.Source)
		if strings.HasPrefix(p.Target, "postgres") {
			p.Target = with(p.Target, target)
			p.target = testtool.Open(p.T, p.Target)
		}
	}
	casesOn(t, server, "sqlite", map[string]func(*pair){"yen": func(p *pair) {
		locales(p, yen, "")
		p.Verify = true
		p.start(byLog, table+"INSERT INTO t VALUES (1, 1234)")
		p.after("INSERT INTO t VALUES (2, -5)")
		p.target.Want(rows, "1,1234 | 2,-5")
	}})
	casesOn(t, server, "postgres", map[string]func(*pair){
		"yen into euros": func(p *pair) {
			locales(p, yen, euro)
			p.start(byLog, table+"INSERT INTO t VALUES (1, 1234, ARRAY[1234567::money, NULL])")
			p.after("INSERT INTO t VALUES (2, -5, ARRAY[1234567::money, (-1)::money])")
			p.target.Want("SELECT v::numeric, list::numeric[]::text FROM t",
				"-5.00,{1234567.00,-1.00} | 1234.00,{1234567.00,NULL}")
		},
		"cents into yen": func(p *pair) {
			locales(p, euro, yen)
			p.source.Do(table + "INSERT INTO t VALUES (1, 12.34::numeric::money)")
			p.Settings = full
			p.refused(`column "v"`, "12.34")
		},
	})
}

func TestSettingsOfTheServers(t *testing.T) {
	cases(t, "postgres", map[string]func(*pair){
		"NULL in an array": func(p *pair) {
			p.Target = with(p.Target, "array_nulls=off", "xmloption=document", "standard_conforming_strings=off")
			p.start(byLog, "CREATE TABLE t (id int PRIMARY KEY, v text[], x xml)")
			p.after("INSERT INTO t VALUES (1, ARRAY[NULL, 'NULL'], 'no document')")
			p.same("SELECT t::text FROM t")
		},
		"an array of a boolean domain": func(p *pair) {
			p.Verify = true
			p.start(byLog, "CREATE DOMAIN flag AS boolean; CREATE TABLE t (id int PRIMARY KEY, v flag[]); "+
				"INSERT INTO t VALUES (1, '{t}')")
			p.after("INSERT INTO t VALUES (2, '{f}')")
		},
		"an enum inside another type": func(p *pair) {
			p.start(byLog, `CREATE TYPE e AS ENUM ('old'); CREATE TYPE pair AS (e e, n int);
				CREATE TABLE t (id int PRIMARY KEY, v pair); INSERT INTO t VALUES (1, '(old,1)')`)
			for _, change := range []string{"ALTER TYPE e RENAME VALUE 'old' TO 'new'",
				"ALTER TYPE pair DROP ATTRIBUTE n"} {
				p.after(change)
				p.same("SELECT v::text FROM t")
			}
		},
		"commits that do not wait for the disk": func(p *pair) {
			p.start(byLog, stamped)
			for id := 2; id < 8; id++ {
				p.after(fmt.Sprintf("BEGIN; SET LOCAL synchronous_commit = off; INSERT INTO t VALUES (%d); COMMIT", id))
				p.same(rows)
			}
		},
	})
}

func TestPostgres18(t *testing.T) {
	t.Parallel()
	generated := func(kind string) string {
		return "CREATE TABLE t (id int PRIMARY KEY, v text, g int GENERATED ALWAYS AS (2 * id) " + kind + "); " +
			"ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 'a'), (2, 'b');"
	}
	const work = "UPDATE t SET v = 'c'; DELETE FROM t WHERE id = 2"

	casesOn(t, testtool.PostgresOf(t, 18), "postgres", map[string]func(*pair){
		"a stored column in the replica identity": func(p *pair) {
			p.start(byLog, generated("STORED"))
			p.after(work)
			p.same(rows)
		},
		"a publication that leaves that column out": func(p *pair) {
			p.start(byLog, generated("STORED"))
			name := p.source.Ask("SELECT pubname FROM pg_publication")
			p.noted(p.after("DROP PUBLICATION "+name+"; CREATE PUBLICATION "+name+" FOR TABLE t"), "made anew")
			p.after(work)
			p.same(rows)
		},
		"a virtual column in the replica identity": func(p *pair) {
			p.source.Do(generated("VIRTUAL"))
			p.Settings = byLog
			remedy := p.remedy("virtual generated column")
			p.source.Want(ownSlots, "0")
			p.after(remedy)
			p.after(work)
			p.same(rows)
		},
		"time limits": func(p *pair) {
			const limit = "current_setting('transaction_timeout') || current_setting('idle_session_timeout') || " +
				"current_setting('statement_timeout')"
			p.source.Do("CREATE VIEW t AS SELECT 1 AS id, " + limit + " AS v")
			p.target.Do("CREATE TABLE t (id int, v text, own text DEFAULT " + limit + ")")
			limits := []string{"transaction_timeout=1h", "idle_session_timeout=1h", "statement_timeout=1h"}
			p.Source = with(p.Source, limits...)
			p.Target = with(p.Target, limits...)
			p.Verify = true
			p.start(full, "")
			p.target.Want("SELECT v, own FROM t", "000,000")
		},
		"an infinite interval for an older server": func(p *pair) {
			older := newPair(p.T, p.source, testtool.PostgresOf(p.T, 15).Create(p.T))
			older.start(full, "CREATE TABLE t (id int PRIMARY KEY, v interval); INSERT INTO t VALUES (1, '1 day')")
			older.source.Do("INSERT INTO t VALUES (2, 'infinity')")
			older.refused("infinity", "no such value")
			older.target.Want("SELECT v::text FROM t", "1 day")
		},
	})
}

func TestValuesThatPostgresCannotHold(t *testing.T) {
	t.Parallel()
	server := testtool.Postgres(t)
	for name, c := range map[string]struct {
		first, then string
		words       []string
	}{
		"a NUL in a new table": {then: "(7, 'a' || char(0) || 'b')", words: []string{`column "v"`, `id "7"`, "NUL"}},
		"a NUL later": {
			first: "(1, 'a')", then: "(7, 'a' || char(0) || 'b')",
			words: []string{`column "v"`, `id "7"`, "NUL"},
		},
		"bytes that are no text": {
			first: "(1, 'a')", then: "(7, CAST(x'ff' AS TEXT))",
			words: []string{`column "v"`, `id "7"`, "UTF-8"},
		},
		"text among numbers": {first: "(1, 5)", then: "(7, 'five')", words: []string{`column "v"`, "five"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, testtool.SQLite(t), server.Create(t))
			p.Settings = full
			p.source.Do("CREATE TABLE t (id INTEGER PRIMARY KEY, v)")
			if c.first != "" {
				p.after("INSERT INTO t VALUES " + c.first)
			}
			p.source.Do("INSERT INTO t VALUES " + c.then)
			p.target.Do(p.remedy(c.words...))
			p.run()
			p.same("SELECT id FROM t")
		})
	}
}

func TestSwappedEnds(t *testing.T) {
	cases(t, "postgres sqlite", map[string]func(*pair){"are refused, even with adopt": func(p *pair) {
		p.start(full, stamped)
		p.source.Do("INSERT INTO t VALUES (2, 'only in the true source')")

		swapped := newPair(p.T, p.target, p.source)
		swapped.Settings = engine.Settings{Method: engine.Full}
		if message := swapped.refused("swapped", "as its source"); strings.Contains(message, "--adopt") {
			p.Errorf("it suggests --adopt: %s", message)
		}
		swapped.Adopt = true
		reverse := swapped.remedy("swapped")
		p.source.Want("SELECT count(*) FROM t", "2")

		swapped.after(reverse)
		p.source.Want("SELECT count(*) FROM t", "1")
	}})
}

func TestAChainOfFilesWithOneName(t *testing.T) {
	t.Parallel()
	first := newPair(t, testtool.SQLite(t), testtool.SQLite(t))
	first.start(full, "CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a')")
	second := newPair(t, first.target, testtool.SQLite(t))
	second.start(full, "SELECT 1")
	second.same(rows)
}
