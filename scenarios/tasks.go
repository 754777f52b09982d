package scenarios

import (
	"cmp"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// These are the defaults of a sensor in Airflow.
const (
	airflowPoll    = calendar.Minute
	airflowTimeout = 7 * calendar.Day
)

// resolveTask checks the settings of one task that do not depend on the others.
func (d *draft) resolveTask(path string, task *plan.Task) error {
	if err := d.checkNumbers(path, *task); err != nil {
		return err
	}
	// A plan may travel on the bus, and a command never does.
	task.Command = nil

	if task.Priority != nil {
		if err := between(d, path+".priority", int64(*task.Priority), -1e9, 1e9); err != nil {
			return err
		}
	}

	err := cmp.Or(
		oneOf(d, path+".when", &task.When, whens...),
		d.checkBackoff(path+".backoff", task),
		d.resolveSensor(path+".waits_for", task),
	)
	if err != nil {
		return err
	}

	if task.Timeout > 0 && task.Timeout < task.Duration.Shortest() {
		d.warnAt(path+".timeout", "the task takes at least %s, so each attempt times out after %s",
			task.Duration.Shortest(), task.Timeout)
	}

	task.Deadline = strings.TrimSpace(task.Deadline)
	task.FinishBy, err = calendar.ParseDue(task.Deadline)
	if err != nil {
		return d.Errorf(path+".deadline", "a deadline is written as a due time is: %w", err)
	}
	return nil
}

func (d *draft) checkBackoff(path string, task *plan.Task) error {
	backoff := task.Backoff

	switch {
	case backoff == nil:
	case d.Has(path+".factor") && backoff.Factor < 1:
		return d.Errorf(path+".factor", "factor is %g, so the waits would shrink: choose 1 or more", backoff.Factor)
	case task.Retries == 0 || task.RetryDelay == 0:
		d.warnAt(path, "backoff has no effect without both retries and retry_delay")
	case backoff.Max > 0 && backoff.Max < task.RetryDelay:
		d.warnAt(path+".max", "max is below retry_delay, so each wait is %s", backoff.Max)
	}
	return nil
}

// resolveSensor gives the task a sensor of its own, so that a saved file does not gain the defaults.
func (d *draft) resolveSensor(path string, task *plan.Task) error {
	if task.WaitsFor == nil {
		return nil
	}
	sensor := new(*task.WaitsFor)
	task.WaitsFor = sensor
	p := &d.result.plan

	if sensor.Source == "" && len(p.Sources) > 1 {
		return d.Errorf(path, "the scenario has several sources, so a sensor must name one, as in {source: %.60s}",
			p.Sources[0].Name)
	}
	found, err := d.findSources(path+".source", []string{cmp.Or(sensor.Source, p.Sources[0].Name)})
	if err != nil {
		return err
	}
	sensor.Index = found[0]
	p.Sources[sensor.Index].IsAwaited = true

	// A sensor's attempt is its wait, so the task's own time-out is one more limit on that.
	if task.Timeout > 0 && (sensor.Timeout == nil || task.Timeout < *sensor.Timeout) {
		sensor.Timeout = new(task.Timeout)
	}
	task.Timeout = 0

	if p.Like == plan.Airflow {
		sensor.Poll = cmp.Or(sensor.Poll, airflowPoll)
		sensor.Timeout = cmp.Or(sensor.Timeout, new(airflowTimeout))
	}
	if sensor.OnTimeout != "" && sensor.Timeout == nil {
		return d.Errorf(path+".on_timeout", "on_timeout needs a timeout, such as timeout: 6h")
	}
	if sensor.OnTimeout == plan.OnSensorTimeout(plan.Run) {
		return d.Errorf(
			path+".on_timeout",
			"a sensor can fail or skip: to run the next task anyway, give it when: all_done",
		)
	}
	return cmp.Or(
		d.checkUntil(path+".until", sensor.Until),
		oneOf(d, path+".on_timeout", &sensor.OnTimeout, sensorTimeoutActions...),
	)
}
