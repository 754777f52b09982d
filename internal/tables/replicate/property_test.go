package replicate_test

// The rule of sync, on drawn schemas and transactions: after a run that succeeds, the target equals the source, and
// after one that fails, it is as it was. Here the target is a dump of the source's schema and the user may do
// anything, so a run must not fail either, unless the target was drawn to be stricter than the source.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/testtool"
)

var (
	schemaCount = flag.Uint64("schemas", 12, "how many schemas TestDrawnSchemas draws for each version of PostgreSQL")
	firstSchema = flag.Uint64("first-schema", 0, "the seed of the first of those schemas")
)

func TestDrawnSchemas(t *testing.T) {
	t.Parallel()
	for _, version := range testtool.PostgresVersions {
		t.Run(fmt.Sprint("PostgreSQL ", version), func(t *testing.T) {
			t.Parallel()
			server := testtool.PostgresOf(t, version, "wal_writer_delay=10ms")
			for i := range *schemaCount {
				seed := *firstSchema + i
				t.Run(fmt.Sprint("schema ", seed), func(t *testing.T) {
					testDrawnSchema(t, server, &drawing{Rand: rand.New(rand.NewPCG(seed, uint64(version)))})
				})
			}
		})
	}
}

// follower is a target that follows the source by one method.
type follower struct {
	*pair
	// strict says that the target has a constraint which the source's rows may violate.
	strict bool
}

func testDrawnSchema(t *testing.T, server *testtool.Server, d *drawing) {
	t.Helper()
	source := server.Create(t)
	source.Do(d.schema())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the source ran:\n%s", strings.Join(d.history, "\n"))
		}
	})
	d.transact(source, 60)

	dump := dumpSchema(t, server, source)
	var followers []follower
	for _, settings := range []engine.Settings{full, withDeletes, byLog} {
		f := follower{pair: newPair(t, source, server.Create(t)), strict: d.chance(6)}
		f.Settings = settings
		f.DeleteInsert = d.chance(5)
		f.Tables = slices.Clone(d.tables)
		d.Shuffle(len(f.Tables), reflect.Swapper(f.Tables))
		f.target.Do(dump + "RESET search_path; RESET row_security;" + d.targetExtras(f.strict))
		followers = append(followers, f)
	}
	defer source.Do("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots " +
		"WHERE database = current_database() AND NOT active")

	for round := range 5 {
		d.history = append(d.history, fmt.Sprint("-- round ", round))
		want := d.contents(source)
		for _, f := range followers {
			before := d.contents(f.target)
			_, err := f.try()
			got := d.contents(f.target)
			switch {
			case err == nil && got != want:
				t.Fatalf("by %s, the target differs:\n got %s\nwant %s", f.Method, got, want)
			case err != nil && got != before:
				t.Fatalf("by %s, the run failed with %v and changed the target:\n got %s\nwant %s",
					f.Method, err, got, before)
			case err != nil && (!f.strict || !strings.Contains(err.Error(), "stricter")):
				t.Fatalf("by %s, the run failed: %v", f.Method, err)
			}
		}
		d.transact(source, 25)
	}
}

func dumpSchema(t *testing.T, server *testtool.Server, source *testtool.Database) string {
	t.Helper()
	dump, err := exec.CommandContext(t.Context(), filepath.Join(server.Programs, "pg_dump"), "--schema-only",
		source.Where).Output()
	if err != nil {
		t.Fatalf("pg_dump: %v", err)
	}
	isForPsql := func(line string) bool { return strings.HasPrefix(line, `\`) }
	return strings.Join(slices.DeleteFunc(strings.Split(string(dump), "\n"), isForPsql), "\n")
}

// drawing draws a schema, and then transactions on it. Each table has the columns id, code, parent, parent_code, n and
// at.
type drawing struct {
	*rand.Rand
	tables []string
	// history has the statements that the source has run.
	history []string
}

func (d *drawing) chance(oneIn int) bool { return d.IntN(oneIn) == 0 }

func (d *drawing) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// The trigger stamp keeps the promise that a watermark relies on, also for rows that a cascade changes.
const drawnFunctions = `
	CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
	CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.at = clock_timestamp(); RETURN NEW; END $$;
	CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.n = NEW.n + 100; RETURN NEW; END $$;
	CREATE FUNCTION total() RETURNS trigger LANGUAGE plpgsql
		AS $$ BEGIN UPDATE public.t0 SET n = n + 1; RETURN NULL; END $$;`

func (d *drawing) schema() string {
	statements := []string{drawnFunctions}
	var byID, byCode []string
	for i := range 2 + d.IntN(3) {
		name := fmt.Sprint("t", i)
		d.tables = append(d.tables, name)

		isPartitioned := d.chance(4)
		key := d.pick("", "", "", "DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED")
		unique := d.pick("", "UNIQUE", "UNIQUE", "UNIQUE DEFERRABLE")
		collation := d.pick("", "", `COLLATE "C"`, "COLLATE blind")
		extra := d.pick("", "", ", serial int GENERATED ALWAYS AS IDENTITY",
			", twice int GENERATED ALWAYS AS (2 * n) STORED", ", body text")
		partitioning := ""
		if isPartitioned {
			unique = ""
			partitioning = "PARTITION BY RANGE (id)"
		}
		statements = append(statements, fmt.Sprintf(
			"CREATE TABLE %s (id int %s PRIMARY KEY %s, code text %s %s, parent int DEFAULT 1, parent_code text, "+
				"n int DEFAULT 0, at timestamptz %s) %s",
			name, d.pick("", "", "GENERATED BY DEFAULT AS IDENTITY"), key, collation, unique, extra, partitioning))

		members := []string{name}
		if isPartitioned {
			members = append(members, name+"_low", name+"_rest")
			statements = append(statements,
				fmt.Sprintf("CREATE TABLE %s_low PARTITION OF %[1]s FOR VALUES FROM (0) TO (5)", name),
				fmt.Sprintf("CREATE TABLE %s_rest PARTITION OF %[1]s DEFAULT", name))
		}
		if key != "" || d.chance(4) {
			for _, member := range members {
				statements = append(statements, "ALTER TABLE "+member+" REPLICA IDENTITY FULL")
			}
		}
		statements = append(statements, d.triggers(name)...)

		if key == "" {
			byID = append(byID, name)
		}
		if unique == "UNIQUE" && collation == "" {
			byCode = append(byCode, name)
		}
	}

	for _, name := range d.tables {
		if byID != nil && !d.chance(4) {
			statements = append(statements, d.foreignKey(name, "parent", d.pick(byID...), "id"))
		}
		if byCode != nil && d.chance(2) {
			statements = append(statements, d.foreignKey(name, "parent_code", d.pick(byCode...), "code"))
		}
	}
	d.history = append(d.history, strings.Join(statements, ";\n")+";")
	return d.history[0]
}

func (d *drawing) triggers(table string) []string {
	const format = "CREATE TRIGGER %[1]s %[2]s ON %[3]s FOR EACH ROW EXECUTE FUNCTION %[1]s()"
	triggers := []string{fmt.Sprintf(format, "stamp", "BEFORE INSERT OR UPDATE", table)}
	if d.chance(3) {
		triggers = append(triggers, fmt.Sprintf(format, "bump", "BEFORE "+d.pick("INSERT", "UPDATE"), table))
	}
	if table != "t0" && d.chance(3) {
		triggers = append(triggers, fmt.Sprintf(format, "total", "AFTER "+d.pick("INSERT", "DELETE"), table))
	}
	return triggers
}

func (d *drawing) foreignKey(child, column, parent, referenced string) string {
	action := func() string { return d.pick("NO ACTION", "RESTRICT", "CASCADE", "CASCADE", "SET NULL", "SET DEFAULT") }
	return fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s %s",
		child, column, parent, referenced, action(), action(), d.pick("", "", "DEFERRABLE INITIALLY DEFERRED"))
}

// targetExtras draws what a target has beyond the source's schema. With a trigger of its own, it is loaded in another
// way.
func (d *drawing) targetExtras(strict bool) string {
	var extras strings.Builder
	if d.chance(2) {
		extras.WriteString("CREATE FUNCTION public.watch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; " +
			"END $$;")
		for _, table := range d.tables {
			fmt.Fprintf(&extras, "CREATE TRIGGER watch AFTER INSERT OR UPDATE OR DELETE ON public.%s "+
				"FOR EACH ROW EXECUTE FUNCTION public.watch();", table)
		}
	}
	if strict {
		fmt.Fprintf(&extras, "ALTER TABLE public.%s ADD CONSTRAINT stricter CHECK (code <> 'e' OR id < 6);",
			d.pick(d.tables...))
	}
	return extras.String()
}

// transact runs transactions. Those that the source refuses are left out.
func (d *drawing) transact(source *testtool.Database, count int) {
	for range count {
		var statements []string
		for range 1 + d.IntN(2) {
			statements = append(statements, d.statement())
		}
		transaction := strings.Join(statements, "; ") + ";"
		if _, err := source.Exec(transaction); err == nil {
			d.history = append(d.history, transaction)
		}
	}
}

func (d *drawing) statement() string {
	table := d.pick(d.tables...)
	id := func() int { return 1 + d.IntN(8) }
	code := func() string { return d.pick("'a'", "'b'", "'c'", "'d'", "'e'", "'f'", "'A'", "NULL") }
	parent := d.pick("NULL", fmt.Sprint(id()), fmt.Sprint(id()))
	a := id()
	b := id()

	switch kind := d.IntN(20); {
	case kind < 7:
		return fmt.Sprintf("INSERT INTO %s (id, code, parent) VALUES (%d, %s, %s)",
			table, a, code(), d.pick("NULL", parent))
	case kind < 9:
		return fmt.Sprintf("UPDATE %s SET parent = %s WHERE id %% 3 = %d", table, parent, a%3)
	case kind < 11:
		return fmt.Sprintf("UPDATE %s SET parent_code = %s WHERE id %% 3 = %d", table, code(), a%3)
	case kind < 13:
		return fmt.Sprintf("DELETE FROM %s WHERE id = %d", table, a)
	case kind < 14:
		return fmt.Sprintf("UPDATE %s SET code = %s WHERE id = %d", table, code(), a)
	case kind < 15:
		return fmt.Sprintf("UPDATE %s SET id = %d WHERE id = %d", table, b, a)
	case kind < 16:
		return fmt.Sprintf("UPDATE %s SET id = 0 WHERE id = %d; UPDATE %[1]s SET id = %[2]d WHERE id = %[3]d; "+
			"UPDATE %[1]s SET id = %[3]d WHERE id = 0", table, a, b)
	case kind < 17:
		return fmt.Sprintf("UPDATE %s SET code = code || '!'; "+
			"UPDATE %[1]s SET code = translate(code, 'abcdef!', 'bcdefa')", table)
	case kind < 18:
		return fmt.Sprintf("UPDATE %s SET id = %s", table, d.pick("id + 1", "9 - id"))
	case kind < 19 || !d.chance(4):
		return fmt.Sprintf("UPDATE %s SET %s WHERE id < %d",
			table, d.pick("n = n + 1", "serial = DEFAULT", "body = "+large), a)
	}
	return "TRUNCATE " + table + " CASCADE"
}

// contents is the independent query: the text of every row of every table.
func (d *drawing) contents(db *testtool.Database) string {
	var queries []string
	for _, table := range d.tables {
		queries = append(queries, fmt.Sprintf(
			"SELECT '%s', (to_jsonb(t) - 'body')::text, md5(to_jsonb(t) ->> 'body') FROM public.%[1]s AS t", table))
	}
	return db.Ask(strings.Join(queries, " UNION ALL "))
}
