package snippet

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// summary names the settings that matter.
func (v *view) summary() string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }

	if v.Schedule != nil {
		add("the cron schedule %q in %s", v.Schedule.Cron, v.Zone())
	}

	switch r := v.Readiness; {
	case r == nil:
	case v.AtDue != nil:
		add("the cron schedule %q in %s, and a sensor with poke_interval=%d and timeout=%d",
			v.AtDue.Cron, v.Zone(), seconds(r.Poll), seconds(r.Timeout))
	case r.Poll > 0:
		add("a sensor that looks every %s from each due time on, for %s", r.Poll, r.Timeout)
	default:
		add("a DeploymentEventTrigger that expects the marker's event")
	}

	switch {
	case v.isQuiet():
		add("a Proactive DeploymentEventTrigger with within=%d", seconds(v.Event.Quiet))
	case v.Event != nil:
		add("a DeploymentEventTrigger that expects each file's event")
	case v.Sweep != nil:
		add("a sensor that lists the source every %s", v.Sweep.Every)
	case v.Updates != nil:
		add("a schedule on assets, whose events name their periods")
	}
	return strings.Join(parts, "; ")
}

// airflowMapLength is the most tasks that Airflow makes of one, unless it is told otherwise.
const airflowMapLength = 1024

// differences names what the scenario asks for and the snippet does not do.
func (v *view) differences() []string {
	var all []string
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }

	if v.plan.Overlap != plan.Parallel {
		add("the rehearsal has overlap: %s, and the snippet lets runs of one period overlap: "+
			"make load do that, or tune with --set overlap=parallel", v.plan.Overlap)
	}
	if !v.plan.NoRepeats {
		add("the rehearsal has repeat: true, and the snippet runs nothing again when an input changes: " +
			"tune with --set repeat=false")
	}
	if v.plan.Like == plan.Cron && v.MaxRuns > 1 {
		add("the rehearsal has max_runs: %d, and cron limits only the runs of one tick", v.MaxRuns)
	}
	if v.Sweep != nil && v.result.Tally.Failed > 0 {
		add("the rehearsed sweep starts a period again when its read has failed, and the snippet's does not: " +
			"set run_retries in dagster.yaml")
	}
	if v.AtDue != nil && len(v.plan.Downtimes) > 0 {
		add(
			"after a downtime, Airflow counts a sensor's timeout from its late start, " +
				"and the rehearsal from the due time",
		)
	}
	if most := v.mostInOneRun(); v.plan.Like == plan.Airflow && most > airflowMapLength {
		add("one run loads %s, so raise max_map_length in airflow.cfg to that", words.Count(most, "period"))
	}
	if v.displaced > 0 {
		add(
			"for %s, a clock change starts the sensor up to an hour from the due time, "+
				"at which the rehearsal starts it",
			words.Count(v.displaced, "period"),
		)
	}
	return all
}
