package main

// The SQL that a cutover prints finds the tables that the evidence was taken from, however their names were typed, and
// touches no other. Each test runs it on a real database.

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// toRetirement takes a group from no evidence to where its tables may be renamed. It calls views with each owner.
func (m migration) toRetirement(as string, compare []string, views func(owner string)) {
	m.Helper()
	for _, period := range []string{"2020-01", "2020-02"} {
		m.cutover(0, "open", period)
		m.do(0, append([]string{"reconcile", "--as", as, "--period", period}, compare...)...)
		m.cutover(0, "close", period)
	}
	views("old")

	m.cutover(0, "switch", "shop")
	m.open("2020-03", "2020-04", "2020-05")
	views("new")
}

// retire runs both steps of a retirement, for a table that a file of reads calls by this name.
func (m migration) retire(db *testtool.Database, table, inReads string) {
	m.Helper()
	reads := writeFile(m.T, "reads.csv", "table,last_read\n"+inReads+",\n")
	db.Do(m.cutover(0, "retire", table, "--reads", reads))

	m.open("2020-06", "2020-07")
	db.Do(m.cutover(0, "retire", table))
}

func TestTheSQLFindsItsTablesInPostgres(t *testing.T) {
	t.Parallel()
	server := testtool.Postgres(t)

	for name, c := range map[string]struct {
		// add has the arguments after the group. The tables are written as in SQL, and other is one to leave alone.
		add, oldTable, newTable, other string
		// views are the names that consumers use.
		views               string
		reversed, fromFiles bool
	}{
		"made without quotes": {
			add: "Sales.Orders", oldTable: "Sales.Orders", newTable: "New.Orders", views: `Orders "Orders"`,
		},
		"made with quotes": {
			add: "Sales.Orders --new Mart", oldTable: `"Sales"."Orders"`, newTable: `"Mart"."Orders"`,
			views: `"Orders"`,
		},
		"made both ways": {
			add: "Sales.Orders", oldTable: "sales.orders", newTable: `new."Orders"`, other: `"Sales"."Orders"`,
			views: `Orders "Orders"`,
		},
		"typed in lower case": {
			add: "sales.orders", oldTable: `"Sales"."Orders"`, newTable: `new."Orders"`, views: "orders",
		},
		"no schemas given": {
			add: "orders", oldTable: "public.orders", newTable: "mart.orders", views: "orders",
		},
		"renamed on the way": {
			add: "orders --legacy dbo --new mart", oldTable: "dbo.tbl_orders", newTable: "mart.fct_orders",
			views: "orders",
		},
		"the new one first": {
			add: "orders --new mart", oldTable: "dbo.orders", newTable: "mart.orders", views: "orders", reversed: true,
		},
		"proven from files": {
			add: "Sales.Orders --new Mart", oldTable: `Sales."Orders"`, newTable: "Mart.Orders",
			views: `Orders "Orders"`, fromFiles: true,
		},
		"quotes and an escape": {
			add: `Sales.O'k\$$`, oldTable: `sales."O'k\$$"`, newTable: `new."o'k\$$"`,
			views: `"O'k\$$"`, fromFiles: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := server.Create(t)
			for owner, table := range map[string]string{"old": c.oldTable, "new": c.newTable, "other": c.other} {
				if schema, _, ok := strings.Cut(table, "."); ok {
					db.Do("CREATE SCHEMA IF NOT EXISTS " + schema)
					db.Do(fmt.Sprintf("CREATE TABLE %s AS SELECT 1 AS id, '%s' AS owner", table, owner))
				}
			}

			m := newLedger(t)
			m.says(0, "add shop "+c.add)
			as := strings.Fields(c.add)[0]

			tables := []string{"--table", c.oldTable, "--right-table", c.newTable}
			if c.reversed {
				tables = []string{"--table", c.newTable, "--right-table", c.oldTable}
			}
			compare := append([]string{db.Where, db.Where, "--ignore", "owner"}, tables...)
			if c.fromFiles {
				compare = []string{writeFile(t, "old.csv", "id\n1\n"), writeFile(t, "new.csv", "id\n1\n")}
			}

			views := func(owner string) {
				db.Do(m.cutover(0, "views"))
				for view := range strings.FieldsSeq(c.views) {
					db.Want("SELECT owner FROM compat."+view, owner)
				}
			}
			m.toRetirement(as, compare, views)
			m.retire(db, as, strings.ReplaceAll(c.oldTable, `"`, ""))

			views("new")
			left := "1"
			if c.other != "" {
				left = "2"
				db.Want("SELECT owner FROM "+c.other, "other")
			}
			db.Want("SELECT count(*) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')", left)
		})
	}

	t.Run("before any evidence", func(t *testing.T) {
		db := server.Create(t)
		db.Do("CREATE SCHEMA Sales; CREATE TABLE Sales.Orders AS SELECT 7 AS id")

		m := newLedger(t)
		m.says(0, "add shop Sales.Orders")
		db.Do(m.cutover(0, "views"))
		db.Want("SELECT id FROM compat.Orders", "7")
	})

	t.Run("proven on a copy", func(t *testing.T) {
		db := server.Create(t)
		db.Do(`CREATE SCHEMA dbo; CREATE SCHEMA mart; CREATE SCHEMA frozen;
			CREATE TABLE dbo.orders AS SELECT 1 AS id; CREATE TABLE mart.orders AS TABLE dbo.orders;
			CREATE TABLE frozen.orders AS TABLE dbo.orders`)

		m := newLedger(t)
		m.says(0, "add shop orders --legacy dbo --new mart")
		compare := []string{
			db.Where, db.Where, "--table", "frozen.orders", "--right-table", "mart.orders", "--reason", "a snapshot",
		}
		m.toRetirement("orders", compare, func(string) { db.Do(m.cutover(0, "views")) })
		m.says(0, "status", "is not dbo.orders, which the ledger names")

		m.retire(db, "orders", "orders")
		db.Want("SELECT schemaname FROM pg_tables WHERE tablename LIKE '%orders'", "frozen | mart")
	})

	t.Run("no password is kept", func(t *testing.T) {
		db := server.Create(t)
		db.Do("CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS TABLE a")

		address := need(url.Parse(db.Where))
		secret, isSet := address.User.Password()
		if !isSet {
			secret = "s3cr3t"
		}
		address.User = url.UserPassword(address.User.Username(), secret)
		where := address.String()

		m := newLedger(t)
		m.says(0, "add shop orders refunds")
		m.says(0, "open 2020-01")
		compare := []string{
			"reconcile", where, where + "&password=" + secret,
			"--table", "a", "--right-table", "b", "--period", "2020-01",
		}
		outputs := []string{
			m.do(0, append(compare, "--as", "orders", "--reason", "read from "+where+" with PGPASSWORD="+secret)...),
			m.do(2, append(compare, "--as", "refunds")...),
			m.do(2, append(compare, "--as", where)...),
			m.cutover(2, "add", "shop", where),
			migration{T: t, path: where}.cutover(2, "open", "2020-01"),
			m.cutover(0, "log"),
			m.cutover(0, "log", "--format", "json"),
			string(need(os.ReadFile(m.path))),
		}
		for i, output := range outputs {
			if strings.Contains(output, secret) {
				t.Errorf("output %d has the password:\n%.2000s", i, output)
			}
		}
	})
}

func TestTheSQLOfARetirementRunsInSQLite(t *testing.T) {
	testtool.Slow(t, "it takes tables through a whole cutover")
	t.Parallel()
	for name, table := range map[string]string{"Orders": "orders", "sales": "tbl_sales"} {
		d := newDualRun(t, table, "other")
		d.says(0, "add shop "+name+" --legacy main")
		d.toRetirement(name, []string{d.oldDB.Where, d.newDB.Where, "--table", table}, func(string) {})

		d.retire(d.oldDB, name, table)
		d.oldDB.Want("SELECT name FROM sqlite_schema", "other")
	}
}
