package airflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// DefaultPool is the pool of a task that names none.
const DefaultPool = "default_pool"

// Task is a task of a DAG, with Airflow's defaults filled in.
type Task struct {
	ID string
	// Operator is the name of its class.
	Operator string
	// Group is the id of the innermost group that holds it, or empty.
	Group                string
	Upstream, Downstream []string
	TriggerRule          string
	// Sensor is nil unless the task is one.
	Sensor *Sensor
	// Mapped says that a run has several instances of the task, by its own expand or by that of a group.
	Mapped bool
	// Empty says that the scheduler marks the task as done without running it.
	Empty bool
	// Branches says that the task may skip those after it.
	Branches        bool
	Setup, Teardown bool
	// FailsRun says that a teardown counts for the state of its run.
	FailsRun bool

	DependsOnPast, WaitsForDownstream bool
	// Start and End limit the logical dates for which the task exists.
	Start, End time.Time

	Pool       string
	PoolSlots  int
	Priority   int
	WeightRule string
	// MaxPerDAG and MaxPerRun limit the instances that run at once. They are 0 for no limit.
	MaxPerDAG, MaxPerRun int

	Retries                   int
	RetryDelay, MaxRetryDelay time.Duration
	// Backoff is the factor by which the delay grows, or 0.
	Backoff float64
	Timeout time.Duration
}

// Sensor has what the definition says of a sensor, which is little. Poll, Timeout and SoftFail are known only if they
// are in the DAG's default_args, or the sensor is mapped.
type Sensor struct {
	// Target is the path, the key or the DAG that it looks at, as a template.
	Target string
	// OnClock says that it waits for a time, and OnDAG that it waits for another DAG.
	OnClock, OnDAG bool
	// Reschedules says that it holds no slot between its looks.
	Reschedules   bool
	Poll, Timeout time.Duration
	SoftFail      bool
}

// decodeTasks reads the tasks and their graph. Its errors lack a subject.
func (d *DAG) decodeTasks(dag, defaults object) error {
	if _, listed := unwrap(dag["tasks"]).([]any); !listed {
		return errors.New("has no list of tasks")
	}
	indexes := map[string]int{}
	for _, item := range dag.list("tasks") {
		fields := object{}
		maps.Copy(fields, defaults)
		maps.Copy(fields, asObject(item))
		maps.Copy(fields, asObject(item).object("partial_kwargs"))

		task := taskOf(fields, dag.object("default_args"))
		if _, repeated := indexes[task.ID]; repeated || task.ID == "" {
			return fmt.Errorf("has a task whose id %q is empty or not its own", task.ID)
		}
		indexes[task.ID] = len(d.Tasks)
		d.Tasks = append(d.Tasks, task)
	}

	for _, task := range d.Tasks {
		for _, id := range task.Downstream {
			next, known := indexes[id]
			if !known {
				return fmt.Errorf("has no task %q, which %q leads to", id, task.ID)
			}
			d.Tasks[next].Upstream = append(d.Tasks[next].Upstream, task.ID)
		}
	}
	d.placeInGroup(dag.object("task_group"), "", false, indexes)
	d.placeInGroup(dag.object("_task_group"), "", false, indexes)
	return nil
}

func (d *DAG) placeInGroup(group object, id string, mapped bool, indexes map[string]int) {
	mapped = mapped || group.flag("is_mapped")
	children := group.object("children")
	for label := range children {
		// A child is a kind, and then a task's id or a group.
		child := children.list(label)
		if len(child) != 2 {
			continue
		}
		name, isTask := child[1].(string)
		if !isTask {
			d.placeInGroup(asObject(child[1]), label, mapped, indexes)
		} else if i, known := indexes[name]; known {
			d.Tasks[i].Group = id
			d.Tasks[i].Mapped = d.Tasks[i].Mapped || mapped
		}
	}
}

func taskOf(fields, defaultArguments object) Task {
	task := Task{
		ID:                 fields.text("task_id"),
		Operator:           cmp.Or(fields.text("task_type"), fields.text("_task_type")),
		Downstream:         slices.Concat(fields.texts("downstream_task_ids"), fields.texts("_downstream_task_ids")),
		TriggerRule:        cmp.Or(fields.text("trigger_rule"), "all_success"),
		Mapped:             fields.flag("_is_mapped"),
		Empty:              fields.flag("_is_empty"),
		Setup:              fields.flag("is_setup"),
		Teardown:           fields.flag("is_teardown"),
		FailsRun:           fields.flag("on_failure_fail_dagrun") || fields.flag("_on_failure_fail_dagrun"),
		DependsOnPast:      fields.flag("depends_on_past"),
		WaitsForDownstream: fields.flag("wait_for_downstream"),
		Start:              fields.time("start_date"),
		End:                fields.time("end_date"),
		Pool:               cmp.Or(fields.text("pool"), DefaultPool),
		PoolSlots:          cmp.Or(int(fields.number("pool_slots")), 1),
		Priority:           1,
		WeightRule:         cmp.Or(fields.text("weight_rule"), "downstream"),
		MaxPerDAG:          int(fields.number("max_active_tis_per_dag")),
		MaxPerRun:          int(fields.number("max_active_tis_per_dagrun")),
		Retries:            int(fields.number("retries")),
		RetryDelay:         5 * time.Minute,
		MaxRetryDelay:      fields.duration("max_retry_delay"),
		Backoff:            fields.number("retry_exponential_backoff"),
		Timeout:            fields.duration("execution_timeout"),
	}
	slices.Sort(task.Downstream)
	task.Downstream = slices.Compact(task.Downstream)
	if fields["priority_weight"] != nil {
		task.Priority = int(fields.number("priority_weight"))
	}
	if fields["retry_delay"] != nil {
		task.RetryDelay = fields.duration("retry_delay")
	}
	if fields.flag("retry_exponential_backoff") {
		task.Backoff = 2
	}
	task.Branches = fields.flag("_can_skip_downstream") || strings.Contains(task.Operator, "Branch") ||
		strings.Contains(task.Operator, "ShortCircuit") || task.Operator == "LatestOnlyOperator"
	if isSensor(fields, task.Operator) {
		task.Sensor = sensorOf(fields, defaultArguments, task.Operator)
	}
	return task
}

// isSensor goes by the mark of Airflow 3, by the field and the rule that only sensors have in Airflow 2, or by name.
func isSensor(fields object, operator string) bool {
	_, canReschedule := fields["reschedule"]
	const rule = "airflow.ti_deps.deps.ready_to_reschedule.ReadyToRescheduleDep"
	return fields.flag("_is_sensor") || canReschedule || slices.Contains(fields.texts("deps"), rule) ||
		strings.HasSuffix(strings.TrimSuffix(operator, "Async"), "Sensor") || operator == "DecoratedSensorOperator"
}

func sensorOf(fields, defaultArguments object, operator string) *Sensor {
	sensor := &Sensor{
		Poll:     cmp.Or(fields.duration("poke_interval"), defaultArguments.duration("poke_interval")),
		Timeout:  cmp.Or(fields.duration("timeout"), defaultArguments.duration("timeout")),
		SoftFail: fields.flag("soft_fail") || defaultArguments.flag("soft_fail"),
	}
	for _, key := range []string{"filepath", "bucket_key", "object", "prefix", "path", "external_dag_id"} {
		sensor.Target = cmp.Or(sensor.Target, fields.text(key))
	}
	clocks := []string{"TimeSensor", "TimeDeltaSensor", "DateTimeSensor", "WaitSensor", "DayOfWeekSensor"}
	sensor.OnDAG = strings.HasPrefix(operator, "ExternalTask") || fields.text("external_dag_id") != ""
	sensor.Reschedules = fields.flag("reschedule") || fields.text("mode") == "reschedule" ||
		strings.HasSuffix(operator, "Async")
	sensor.OnClock = slices.Contains(clocks, strings.TrimSuffix(operator, "Async"))
	return sensor
}
