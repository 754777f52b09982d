package airflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Database is one snapshot of a metadata database.
type Database struct {
	// Name is the location as it may be shown.
	Name string
	// Major is 2 or 3.
	Major int
	// Release is the first release that has this schema, such as "3.1.0". It is empty if that is not known.
	Release string
	// Caution is empty, or a sentence for the user that names a revision of the schema which hatbus does not know.
	Caution string

	snapshot engine.Snapshot
	isSQLite bool
	tables   map[string]table
	// asset is "asset" or "dataset", and logicalDate is the name of that column.
	asset, logicalDate string
}

type table struct {
	columns  []string
	readable bool
}

// tableNames lists every table that may be read.
var tableNames = strings.Fields(`alembic_version dag dag_run dag_version serialized_dag slot_pool
	task_instance task_instance_history task_fail task_reschedule
	asset asset_event dagrun_asset_event asset_alias asset_alias_asset_event
	dataset dataset_event dagrun_dataset_event dataset_alias dataset_alias_dataset_event`)

// releases names the first release of each revision of the schema.
var releases = map[string]string{
	"7b2661a43ba3": "2.2.0", "be2bfac3da23": "2.2.3", "587bdf053233": "2.2.4",
	"b1b348e02d07": "2.3.0", "1de7bc13c950": "2.3.1", "3c94c427fdf6": "2.3.2", "f5fcbda3e651": "2.3.3",
	"ecb43d2a1842": "2.4.0", "b0d31815b5a6": "2.4.2", "e07f49787c9d": "2.4.3", "290244fb8b83": "2.5.0",
	"98ae134e6fff": "2.6.0", "c804e5c76e3e": "2.6.2", "4bc4d934e2bc": "2.6.2", "405de8318b3a": "2.7.0",
	"10b52ebd31f7": "2.8.0", "88344c1d9134": "2.8.1", "1949afb29106": "2.9.0", "686269002441": "2.9.2",
	"22ed7efa9da2": "2.10.0", "5f2621c13b39": "2.10.3",
	"29ce7909c52b": "3.0.0", "fe199e1abd77": "3.0.3", "cc92b33c6709": "3.1.0", "509b94a1042d": "3.1.8",
	"1d6611b6ab7c": "3.2.0", "d2f4e1b3c5a7": "3.3.0",
}

// Open takes a snapshot of the database at a location, and checks that it is Airflow's. The location is a path,
// sqlite:PATH, a PostgreSQL URL, or the value of Airflow's setting sql_alchemy_conn.
func Open(ctx context.Context, where string) (*Database, error) {
	snapshot, isSQLite, err := connect(ctx, where)
	if err != nil {
		return nil, err
	}

	db := &Database{Name: engine.Redact(where), snapshot: snapshot, isSQLite: isSQLite, tables: map[string]table{}}
	if err := db.readSchema(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Close ends the snapshot. If it fails, what was read must not be used.
func (db *Database) Close() error { return db.snapshot.Close() }

func (db *Database) readSchema(ctx context.Context) error {
	for _, name := range tableNames {
		columns, readable, err := db.snapshot.Describe(ctx, name)
		if err != nil {
			return err
		}
		db.tables[name] = table{columns: columns, readable: readable}
	}
	if !db.hasTable("dag_run") {
		advice := "give the database that Airflow's setting sql_alchemy_conn names"
		if !db.isSQLite {
			advice += ", with ?search_path=SCHEMA if the tables are in a schema of their own"
		}
		return fmt.Errorf("%s is not Airflow's metadata database, since it has no table dag_run: %s", db.Name, advice)
	}

	db.Major = 2
	db.logicalDate = "execution_date"
	if db.has("dag_run", "logical_date") {
		db.Major = 3
		db.logicalDate = "logical_date"
	}
	db.asset = "dataset"
	if db.hasTable("asset_event") {
		db.asset = "asset"
	}
	return db.checkVersion(ctx)
}

// checkVersion refuses a schema that lacks a column which is read, and notes a revision that is not known.
func (db *Database) checkVersion(ctx context.Context) error {
	var revision string
	if db.has("alembic_version", "version_num") && db.tables["alembic_version"].readable {
		err := db.query(ctx, "SELECT version_num FROM alembic_version", nil, func(r *row) { revision = r.text() })
		if err != nil {
			return err
		}
	}
	db.Release = releases[revision]

	version := "an unknown version of Airflow"
	switch {
	case db.Release != "":
		version = "Airflow " + db.Release
	case revision != "":
		version += ", with the schema revision " + words.Safe(revision)
		db.Caution = fmt.Sprintf("%s is of %s; it is read as one of Airflow %d, whose columns it has",
			db.Name, version, db.Major)
	}

	needed := []string{
		"dag_run.id", "dag_run.dag_id", "dag_run.run_id", "dag_run.run_type", "dag_run.state", "dag_run.start_date",
		"dag_run.end_date", "dag_run.data_interval_start", "dag_run.data_interval_end", "dag_run." + db.logicalDate,
		"task_instance.dag_id", "task_instance.task_id", "task_instance.run_id", "task_instance.map_index",
		"task_instance.try_number", "task_instance.state", "task_instance.start_date", "task_instance.end_date",
		"dag.dag_id", "serialized_dag.dag_id", "serialized_dag.data",
	}
	for _, column := range needed {
		if table, name, _ := strings.Cut(column, "."); !db.has(table, name) {
			return fmt.Errorf("%s is of %s, and has no column %s: hatbus reads the databases of Airflow 2.3 to 3.3",
				db.Name, version, column)
		}
	}
	return nil
}

func (db *Database) hasTable(name string) bool { return len(db.tables[name].columns) > 0 }

func (db *Database) has(table, column string) bool {
	return slices.Contains(db.tables[table].columns, column)
}

// columns returns the SQL that selects some columns of a table, with NULL for each that this version lacks.
func (db *Database) columns(table string, names ...string) string {
	selected := make([]string, len(names))
	for i, name := range names {
		switch {
		case !db.has(table, name):
			selected[i] = "NULL"
		case db.isSQLite:
			// The + hides the declared type, by which the driver would parse a time and write it again.
			selected[i] = "+" + table + "." + name
		default:
			selected[i] = table + "." + name
		}
	}
	return strings.Join(selected, ", ")
}

// query calls use with each row. It fails if a value is not of the type that use asks for.
func (db *Database) query(ctx context.Context, query string, arguments []string, use func(*row)) error {
	var current row
	return db.snapshot.Query(ctx, query, arguments, func(cells [][]byte) error {
		current = row{cells: cells}
		use(&current)
		if current.err != nil {
			return fmt.Errorf("%s is not as Airflow writes it: %w", db.Name, current.err)
		}
		return nil
	})
}
