package replicate_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

const everyType = `CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN code AS varchar(5);
	CREATE TABLE t (id int PRIMARY KEY, big int8, huge numeric, price numeric(12,2), f4 real, f8 float8,
		cash money, ok bool, s text, c char(3), raw bytea, day date,
		clock time, wall timestamp, at timestamptz, span interval, u uuid, j json, jb jsonb, list int[],
		m mood, ms mood[], d code, bits bit(4), net inet, doc xml);`

const everyValue = `INSERT INTO t VALUES
	(%[1]d + 1, 9223372036854775807, 123456789012345678901234567890.000000001, 12.30, 0.1, 1e-320,
		1234.5, true, E'a\tb\n\\N\\.''"İ', 'A', '\x00ff', '2026-03-01',
		'08:43:00.5', '2026-03-01 08:43:00.000001', '2026-03-01 08:43+03', '1 mon 2 days',
		gen_random_uuid(), '{"b": 1.0,  "a": 2}', '7', '{1,NULL}', 'ok', '{sad}', '007', '0101', '10.0.0.0/8', '<a/>'),
	(%[1]d + 2, 0, 'NaN', 'NaN', 'NaN', '-Infinity', -1, false, '', '', '', 'infinity', '24:00',
		'0044-03-15 BC', '-infinity', '-1 sec', NULL, 'null', '"x"', '{}', NULL, '{}', '', NULL, NULL, NULL);
	INSERT INTO t VALUES (%[1]d + 3);`

func TestTargets(t *testing.T) {
	cases(t, "postgres sqlite", map[string]func(*pair){
		"every type, by every way in": func(p *pair) {
			p.source.Do(everyType)
			for i, settings := range []engine.Settings{full, full, watermark, byLog, byLog} {
				p.Verify = true
				p.start(settings, fmt.Sprintf(everyValue, 10*i)+"UPDATE t SET big = big - 1, at = now() WHERE id = 1")
				if strings.HasPrefix(p.Target, "postgres") {
					p.same("SELECT t::text FROM t")
				} else {
					p.same("SELECT id, big, huge, s, raw, j, list, d, bits FROM t")
				}
			}
			p.counted(p.start(full, ""), 15, 0, 0)
		},
		"own columns and views": func(p *pair) {
			serial := map[bool]string{true: "serial", false: "integer"}[strings.HasPrefix(p.Target, "postgres")]
			p.target.Do("CREATE TABLE t (sk " + serial + " PRIMARY KEY, V text, ID int); INSERT INTO t (id, v) " +
				"VALUES (1, 'old'), (9, 'stray'), (5, 'stray'); CREATE VIEW w AS SELECT sk, id, v FROM t")
			p.source.Do("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (5, 'e')")
			p.Settings = full
			p.refused("--adopt")
			p.Adopt = true
			p.Verify = true
			p.counted(p.run(), 2, 2, 1)
			p.target.Want("SELECT * FROM w", "1,1,a | 3,5,e")
			p.DeleteInsert = true
			p.counted(p.run(), 2, 2, 0)
			p.same(rows)
			p.target.Want("SELECT count(*) FROM w WHERE sk = 3", "0")
		},
		"a column that is too narrow": func(p *pair) {
			p.target.Do("CREATE TABLE t (id int, v numeric(30, 2))")
			p.start(full, "CREATE TABLE t (id int PRIMARY KEY, v numeric); INSERT INTO t VALUES (1, 1.5000)")
			p.source.Do("INSERT INTO t VALUES (2, 1.000000000000000000001)")
			p.refused(`"v"`, "1.000000000000000000001", "as it was")
			p.target.Want("SELECT id FROM t", "1")
		},
		"keys that identify nothing": func(p *pair) {
			p.source.Do("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (1, 'a'), (NULL, 'b')")
			p.Settings = full
			p.Key = []string{"v"}
			p.refused("v")
			p.Key = nil
			p.noted(p.run(), "no key")
			p.after("INSERT INTO t VALUES (1, 'a')")
			p.same(all)
			p.Key = []string{"id"}
			p.refused("NULL or repeated")
		},
		"names that look like SQL": func(p *pair) {
			const table = `"a ""b""; DROP TABLE t --%s"`
			p.Tables = []string{table}
			p.start(byLog, "CREATE TABLE "+table+` ("select" int PRIMARY KEY, "x'y %d $1" text, c0 text); `+
				"INSERT INTO "+table+" VALUES (1, 'a', 'b')")
			p.after("UPDATE " + table + " SET c0 = 'c'")
			p.same("SELECT * FROM " + table)
		},
		"a row larger than a message": func(p *pair) {
			p.start(full, stamped+"UPDATE t SET v = repeat('é', 5000000)")
			p.same("SELECT length(v) FROM t")
		},
		"a target that was emptied": func(p *pair) {
			p.start(byLog, stamped)
			p.target.Do("DELETE FROM t")
			p.noted(p.run(), "emptied")
			p.same(rows)
		},
		"a target that was changed": func(p *pair) {
			p.start(byLog, stamped)
			p.target.Do("UPDATE t SET v = 'tampered'")
			p.Verify = true
			if result, err := p.try(); err != nil || result.Tables[0].Verified.Differences.Changed != 1 {
				p.Errorf("got %+v and %v, want one changed row", result, err)
			}
		},
		"another source": func(p *pair) {
			p.start(full, stamped+"CREATE TABLE u (LIKE t INCLUDING ALL)")
			p.Tables = []string{"u"}
			p.TargetTable = "t"
			p.refused("was loaded from", "--resync")
		},
		"two at once": func(p *pair) {
			p.start(full, stamped)
			first := p.newSync()
			defer first.Close()
			if _, err := first.Round(p.Context()); err != nil {
				p.Fatal(err)
			}
			p.refused("another sync")
		},
		"a source that is lost half way": func(p *pair) {
			p.start(full, `CREATE TABLE base AS SELECT i AS id, repeat('a', 100) AS v FROM generate_series(1, 20000) i;
				CREATE VIEW t AS SELECT * FROM base
					WHERE CASE WHEN v = 'fatal' THEN pg_terminate_backend(pg_backend_pid()) ELSE true END`)
			p.source.Do("UPDATE base SET v = repeat('b', 100); UPDATE base SET v = 'fatal' WHERE id = 19999")
			p.refused("cannot read t from the source")
			p.target.Want("SELECT count(*) FROM t WHERE v LIKE 'a%'", "20000")
		},
		"the state of version 1": func(p *pair) {
			p.start(watermark, stamped+"INSERT INTO t VALUES (2, 'b', '2026-01-02Z'), (3, 'c', '2026-01-03Z')")
			shape := strings.Split(p.target.Ask("SELECT state FROM hatbus_sync"), `"shape":`)[1][:18]
			p.target.Do(fmt.Sprintf(`DROP TABLE hatbus_sync;
				CREATE TABLE hatbus_sync (name text PRIMARY KEY, version integer NOT NULL, run bigint NOT NULL,
					filled integer NOT NULL, state text NOT NULL);
				INSERT INTO hatbus_sync VALUES ('t', 1, 41, 1, '{"source":"%s \"public\".\"t\"","shape":%s,`+
				`"method":"watermark","key":["id"],"cursor":["at"],"position":1767312000000000}')`,
				p.source.Ask("SELECT current_database()"), shape))
			p.counted(p.run(), 2, 0, 0)
			p.target.Do("UPDATE hatbus_sync SET version = 2")
			p.refused("later hatbus")
		},
	})
}

func TestPostgresTarget(t *testing.T) {
	// failAt makes the target fail after its rows are merged, when the state is saved.
	failAt := func(statement, want string) func(*pair) {
		return func(p *pair) {
			p.start(byLog, stamped)
			p.target.Do(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
				AS $$ BEGIN ` + statement + `; RETURN NEW; END $$;
				CREATE TRIGGER fail BEFORE INSERT ON hatbus_sync FOR EACH ROW EXECUTE FUNCTION fail()`)
			p.source.Do("TRUNCATE t; INSERT INTO t VALUES (2, 'b')")
			p.refused(want)
			p.target.Want(rows, "1,a")
			p.target.Do("DROP TRIGGER fail ON hatbus_sync")
			p.run()
			p.same(rows)
		}
	}
	cases(t, "postgres", map[string]func(*pair){
		"a full disk":       failAt("RAISE disk_full", "make room"),
		"a lost connection": failAt("PERFORM pg_terminate_backend(pg_backend_pid())", "as it was"),
		"an older snapshot sees the first load": func(p *pair) {
			tx, err := p.target.BeginTx(p.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
			if err == nil {
				_, err = tx.ExecContext(p.Context(), "SELECT 1")
			}
			p.start(full, stamped)
			var count int
			if err != nil || tx.QueryRowContext(p.Context(), "SELECT count(*) FROM t").Scan(&count) != nil ||
				count != 1 {
				p.Errorf("got %d rows and %v", count, err)
			}
		},
		"the source's types and schema": func(p *pair) {
			const types = "CREATE SCHEMA s; CREATE TYPE s.mood AS ENUM ('ok');"
			p.target.Do(types)
			p.Tables = []string{"s.t"}
			p.start(full, types+"CREATE TABLE s.t (a varchar(7), b numeric(5,1), m s.mood, PRIMARY KEY (b, a)); "+
				"INSERT INTO s.t VALUES ('a', 1, 'ok')")
			p.same("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute " +
				"WHERE attrelid = 's.t'::regclass AND attnum > 0")
			p.same("SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 's.t'::regclass " +
				"AND contype = 'p'")
		},
		"a float never lands in a bigint": func(p *pair) {
			p.target.Do("CREATE TABLE t (id int, v bigint)")
			p.source.Do("CREATE TABLE t (id int PRIMARY KEY, v float8); INSERT INTO t VALUES (1, 1.5)")
			p.Settings = byLog
			p.refused("1.5")
			p.source.Want(ownSlots, "0")
		},
		"money and arrays are not rounded": func(p *pair) {
			p.target.Do("CREATE TABLE t (id int, cash money, list real[], days date[])")
			p.start(full, `CREATE TABLE t (id int PRIMARY KEY, cash numeric, list float8[], days timestamp[]);
				INSERT INTO t VALUES (1, -1234.5, '{0.1,NULL}', '{2026-03-01}')`)
			const rows = "SELECT cash::numeric(9, 2), list::text, days::date[]::text FROM t"
			p.same(rows)

			for change, value := range map[string]string{
				"cash = 1.005":                  "1.005",
				"list = '{0.123456789}'":        "0.123456789",
				`days = '{"2026-03-01 08:43"}'`: "08:43",
			} {
				p.source.Do("UPDATE t SET cash = 1, list = NULL, days = NULL; UPDATE t SET " + change)
				p.refused(value)
			}
			p.target.Want("SELECT cash::numeric FROM t", "-1234.50")
		},
		"foreign keys": func(p *pair) {
			const tables = "CREATE TABLE t (id int PRIMARY KEY); " +
				"CREATE TABLE u (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, t int REFERENCES t);"
			p.target.Do(tables)
			p.Tables = []string{"t", "u"}
			p.start(byLog, tables+"INSERT INTO t VALUES (1); INSERT INTO u (t) VALUES (1)")
			p.after("DELETE FROM u; DELETE FROM t; INSERT INTO t VALUES (2); INSERT INTO u (t) VALUES (2)")
			p.same("SELECT * FROM u")
			p.target.Do("ALTER TABLE u ADD FOREIGN KEY (t) REFERENCES t ON DELETE CASCADE")
			p.DeleteInsert = true
			p.run()
			p.same("SELECT * FROM u")
		},
		"missing rights": func(p *pair) {
			user := p.target.Ask("SELECT current_database()")
			p.target.Do(fmt.Sprintf("CREATE USER %s PASSWORD 'secret'; REVOKE ALL ON SCHEMA public FROM public", user))
			p.source.Do(stamped)
			p.Settings = full
			p.Target = "postgres://" + user + ":secret@" + strings.SplitN(p.Target, "@", 2)[1]
			_, grants, _ := strings.Cut(p.refused("GRANT CREATE ON SCHEMA public"), "\n")
			p.target.Do(grants)
			p.run()
		},
		"a table onto itself": func(p *pair) {
			p.source.Do(stamped)
			p.Settings = byLog
			p.Target = p.Source
			p.Adopt = true
			p.refused("both a source and a target")
			p.TargetSchema = "copy"
			p.run()
			p.after("INSERT INTO t VALUES (2)")
			p.source.Want("SELECT id FROM copy.t", "1 | 2")
		},
	})
}
