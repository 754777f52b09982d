package audit

// This file reads the runs of a DAG from Airflow's database.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/internal/text/words"
)

func (a *audit) readDatabase(ctx context.Context) (record, error) {
	db, err := airflow.Open(ctx, a.Runs)
	if err != nil {
		return nil, err
	}

	d := &dagRecord{audit: a, major: db.Major}
	if err := errors.Join(d.read(ctx, db), db.Close()); err != nil {
		return nil, err
	}

	a.isAirflow = true
	if db.Caution != "" {
		a.warnf("%s", db.Caution)
	}
	return d, nil
}

func (d *dagRecord) read(ctx context.Context, db *airflow.Database) error {
	if err := d.readDefinition(ctx, db); err != nil {
		return err
	}

	runs, err := db.Runs(ctx, d.id)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("%s has no run of the DAG %s", d.Name, d.id)
	}
	attempts, err := d.readAttempts(ctx, db)
	if err != nil {
		return err
	}

	for i := range runs {
		r := &runs[i]
		executionsOf := executionsOfTask
		if d.Task == "" {
			executionsOf = executionsOfWhole
		}
		d.runs = append(d.runs, dagRun{Run: *r, executions: executionsOf(r, attempts[r.ID])})
	}

	d.notef("%s, read as Airflow %d's database: %s of %s", d.Name, d.major, words.Count(len(runs), "run"), d.id)
	d.warnOfStarts()
	return nil
}

func (d *dagRecord) readDefinition(ctx context.Context, db *airflow.Database) error {
	all, err := db.DAGs(ctx)
	if err != nil {
		return err
	}

	var ids []string
	for _, dag := range all {
		if dag.Runs > 0 {
			ids = append(ids, dag.ID)
		}
	}
	if d.id, err = d.onlyDAG(ids); err != nil {
		return err
	}

	d.definition, err = db.DAG(ctx, d.id)
	return err
}

// readAttempts returns, by run, the attempts that may have read the data: those of --task, or else those of each task
// that does more than wait.
func (d *dagRecord) readAttempts(ctx context.Context, db *airflow.Database) (map[string][]attempt, error) {
	onlyWaits := map[string]bool{}
	var ids []string
	for _, task := range d.definition.Tasks {
		onlyWaits[task.ID] = d.Task == "" && (task.Sensor != nil || task.Empty)
		ids = append(ids, task.ID)
	}

	byRun := map[string][]attempt{}
	isKnown := d.Task == "" || slices.Contains(ids, d.Task)
	err := db.Attempts(ctx, d.id, d.Task, func(a airflow.Attempt) {
		isKnown = true
		if !onlyWaits[a.Task] {
			byRun[a.Run] = append(byRun[a.Run], attemptOf(&a))
		}
	})

	if err == nil && !isKnown {
		err = fmt.Errorf("the DAG %s has no task %.60q: %s", d.id, d.Task, suggest.Hint(d.Task, ids))
	}
	return byRun, err
}

// warnOfStarts says where the starts that count may not be when the data was read.
func (d *dagRecord) warnOfStarts() {
	var notStarted, clearedInPart int
	for i := range d.runs {
		r := &d.runs[i]
		switch {
		case len(r.executions) == 0:
			notStarted++
		case d.Task == "" && isClearedInPart(&r.Run, r.executions):
			clearedInPart++
		}
	}

	if notStarted > 0 {
		d.notef("left out %s in which %s never started", words.Count(notStarted, "run"), cmp.Or(d.Task, "a task"))
	}
	if clearedInPart > 0 {
		d.warnf("in %s only some tasks were cleared, so each counts from the oldest task that was not: "+
			"name the task that reads the data with --task", words.Count(clearedInPart, "run"))
	}

	for _, task := range d.definition.Tasks {
		switch {
		case task.Sensor == nil:
		case d.Task == task.ID:
			d.warnf("%s is a sensor, and so starts before its data is there: give --task the task after it", task.ID)
		case d.Task == "":
			d.warnf("the DAG waits in the sensor %s, so it reads later than its runs start, and may have lost less: "+
				"name the task that reads the data with --task", task.ID)
			return
		}
	}
}
