package airflow

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// newestFormat is the highest __version of a serialized DAG that is understood.
	newestFormat = 3
	// maxDefinition bounds what a compressed definition may unpack to.
	maxDefinition = 256 << 20
)

// Summary is a DAG in the list of all.
type Summary struct {
	ID string
	// Schedule is Airflow's own short text for the timetable.
	Schedule string
	Paused   bool
	Runs     int
}

// DAG is the latest definition of a DAG.
type DAG struct {
	ID        string
	Timetable Timetable
	// Zone is the DAG's own, which the timetable may override.
	Zone       Zone
	Start, End time.Time
	// Catchup is nil if the definition leaves it to the default: true in Airflow 2, and false in Airflow 3.
	Catchup *bool
	Paused  bool
	// MaxActiveRuns and MaxActiveTasks are 0 if they are not recorded.
	MaxActiveRuns, MaxActiveTasks int
	RunTimeout                    time.Duration
	FailFast                      bool
	// Versions is how many definitions the database keeps.
	Versions int
	// Tasks are in the order of the definition.
	Tasks []Task
}

// Task returns the task with an id, or nil.
func (d *DAG) Task(id string) *Task {
	if i := slices.IndexFunc(d.Tasks, func(task Task) bool { return task.ID == id }); i >= 0 {
		return &d.Tasks[i]
	}
	return nil
}

// DAGs lists the DAGs by their ids.
func (db *Database) DAGs(ctx context.Context) ([]Summary, error) {
	query := "SELECT " + db.columns("dag", "dag_id", "timetable_summary", "schedule_interval", "is_paused") +
		", (SELECT count(*) FROM dag_run WHERE dag_run.dag_id = dag.dag_id) FROM dag"
	var all []Summary
	err := db.query(ctx, query, nil, func(r *row) {
		all = append(all, Summary{
			ID:       r.text(),
			Schedule: cmp.Or(r.text(), describeInterval(r.text())),
			Paused:   r.flag(),
			Runs:     r.number(),
		})
	})

	slices.SortFunc(all, func(a, b Summary) int { return strings.Compare(a.ID, b.ID) })
	return all, err
}

// describeInterval puts Airflow 2's schedule_interval, which is JSON, into words.
func describeInterval(text string) string {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return cmp.Or(text, "None")
	}
	if plain, ok := value.(string); ok {
		return plain
	}
	if value == nil {
		return "None"
	}
	return deltaOf(asObject(value)["attrs"]).String()
}

// DAG returns the latest definition of a DAG.
func (db *Database) DAG(ctx context.Context, id string) (*DAG, error) {
	dag := &DAG{ID: id}
	found := false
	columns := db.columns("dag", "is_paused", "max_active_runs", "max_active_tasks")
	err := db.query(ctx, "SELECT "+columns+" FROM dag WHERE dag_id = $1", []string{id}, func(r *row) {
		found = true
		dag.Paused = r.flag()
		dag.MaxActiveRuns = r.number()
		dag.MaxActiveTasks = r.number()
	})
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, db.noSuchDAG(ctx, id)
	}

	definition, err := db.definition(ctx, dag)
	if err != nil {
		return nil, err
	}
	if err := dag.decode(definition); err != nil {
		return nil, fmt.Errorf("%s: the definition of the DAG %s %w", db.Name, words.Safe(id), err)
	}
	return dag, nil
}

func (db *Database) noSuchDAG(ctx context.Context, id string) error {
	all, err := db.DAGs(ctx)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return fmt.Errorf("%s has no DAG %q, nor any other", db.Name, id)
	}

	ids := make([]string, len(all))
	for i, summary := range all {
		ids[i] = summary.ID
	}
	return fmt.Errorf("%s has no DAG %q: %s", db.Name, id, suggest.Hint(id, ids))
}

// definition returns the JSON of a DAG's latest version, and counts the versions.
func (db *Database) definition(ctx context.Context, dag *DAG) ([]byte, error) {
	const count = "SELECT count(*) FROM serialized_dag WHERE dag_id = $1"
	if err := db.query(ctx, count, []string{dag.ID}, func(r *row) { dag.Versions = r.number() }); err != nil {
		return nil, err
	}
	if dag.Versions == 0 {
		return nil, fmt.Errorf("%s has no definition of the DAG %s, whose file may be gone: restore the file, and run "+
			"airflow dags reserialize", db.Name, words.Safe(dag.ID))
	}

	query := "SELECT " + db.columns("serialized_dag", "data", "data_compressed") + " FROM serialized_dag"
	if db.hasTable("dag_version") {
		query += ` JOIN dag_version ON dag_version.id = serialized_dag.dag_version_id
			WHERE serialized_dag.dag_id = $1 ORDER BY dag_version.version_number DESC LIMIT 1`
	} else {
		query += " WHERE dag_id = $1"
	}
	var plain, packed []byte
	err := db.query(ctx, query, []string{dag.ID}, func(r *row) {
		plain = bytes.Clone(r.bytes())
		packed = bytes.Clone(r.bytes())
	})
	if err != nil || len(packed) == 0 {
		return plain, err
	}

	plain, err = unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot unpack the definition of the DAG %s: %w", db.Name, words.Safe(dag.ID), err)
	}
	return plain, nil
}

func unpack(packed []byte) ([]byte, error) {
	var source io.Reader = bytes.NewReader(packed)
	if digits, isHex := bytes.CutPrefix(packed, []byte(`\x`)); isHex {
		source = hex.NewDecoder(bytes.NewReader(digits))
	}
	reader, err := zlib.NewReader(source)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxDefinition))
}

// decode fills in what the definition says. Its errors lack a subject.
func (d *DAG) decode(definition []byte) error {
	var whole object
	if err := json.Unmarshal(withoutNonFinite(definition), &whole); err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	if format := whole.number("__version"); format < 1 || format > newestFormat {
		return fmt.Errorf("has the unknown format version %v: hatbus reads the versions 1 to %d, of Airflow 2.3 to 3.3",
			words.Safe(fmt.Sprint(whole["__version"])), newestFormat)
	}

	fields := whole.object("dag")
	d.Zone = zoneOf(fields["timezone"])
	d.Start = fields.time("start_date")
	d.End = fields.time("end_date")
	d.RunTimeout = fields.duration("dagrun_timeout")
	d.FailFast = fields.flag("fail_fast") || fields.flag("fail_stop")
	d.MaxActiveRuns = cmp.Or(d.MaxActiveRuns, int(fields.number("max_active_runs")))
	d.MaxActiveTasks = cmp.Or(d.MaxActiveTasks, int(fields.number("max_active_tasks")))
	if catchup, stated := fields["catchup"].(bool); stated {
		d.Catchup = &catchup
	}
	d.Timetable = timetableOf(fields, d.Zone)
	return d.decodeTasks(fields, whole.object("client_defaults").object("tasks"))
}

// Pools returns the slots of each pool. A pool with no limit has -1.
func (db *Database) Pools(ctx context.Context) (map[string]int, error) {
	pools := map[string]int{}
	if !db.hasTable("slot_pool") {
		return pools, nil
	}
	err := db.query(ctx, "SELECT pool, slots FROM slot_pool", nil, func(r *row) {
		name := r.text()
		pools[name] = r.number()
	})
	return pools, err
}
