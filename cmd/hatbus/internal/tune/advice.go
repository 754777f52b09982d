package tune

import (
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// sentence says a candidate in words, with a caution if it can lose data that comes late.
func sentence(c *Candidate, every string) string {
	text := plan.TriggersInWords(c.Triggers, every)
	text = strings.ToUpper(text[:1]) + text[1:] + "."
	if !slices.ContainsFunc(c.Triggers, catchesUp) {
		text += " This is fitted to the past, and not safe: " +
			"data that comes later or otherwise than it has so far is missed, with no error."
	}
	return text
}

// catchesUp reports whether a trigger reads data however late it comes.
func catchesUp(t plan.Trigger) bool {
	switch {
	case t.Kind == plan.Event:
		return true
	case t.Kind == plan.Sweep:
		return t.Window == 0
	case t.WaitsForManifest() || t.Until.Sign == plan.Marker:
		// The source says when a load is complete, so only a time-out can cut the wait short.
		return t.Timeout == nil || t.Refire
	}

	// Refiring helps only once the period has run, which a time-out or a count of one chunk makes sure of.
	return t.Refire && (t.Timeout != nil || t.Until.Chunks == 1)
}

// counterpart says where each scheduler has one feature of a trigger.
type counterpart struct {
	applies func(plan.Trigger) bool
	airflow string
	dagster string
	prefect string
}

// counterparts has its sources in docs/reference/schedulers.md.
var counterparts = []counterpart{
	{
		applies: func(t plan.Trigger) bool { return t.Kind == plan.Schedule },
		airflow: "a cron string in schedule",
		dagster: "a schedule's cron_schedule",
		prefect: "a Cron schedule on the deployment",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Lookback > 0 },
		airflow: "TriggerDagRunOperator with reset_dag_run=True for each earlier period",
		dagster: "a RunRequest for each recent partition",
		prefect: "run_deployment for each recent period",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Kind == plan.Event },
		airflow: "schedule=[Asset(...)] with an AssetWatcher",
		dagster: "a @sensor with a run_key for each file",
		prefect: "a DeploymentEventTrigger",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Quiet > 0 },
		airflow: "inactivity_period of S3KeysUnchangedSensor, the nearest to a quiet period",
		dagster: "the last arrival's time in the sensor's cursor",
		prefect: "the Proactive posture, with the same event in after and expect, and the quiet period in within",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Until.Sign == plan.Marker },
		airflow: "S3KeySensor on _SUCCESS",
		dagster: "a @sensor that checks the marker, with the partition as run_key",
		prefect: "a DeploymentEventTrigger that expects the marker's event",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Until.Sign == plan.Manifest || t.Until.Sign == plan.Watermark },
		airflow: "S3KeySensor with wildcard_match and check_fn",
		dagster: "a @sensor that makes the check, with the partition as run_key",
		prefect: "an event-triggered flow that makes the check first",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Until.Chunks > 0 },
		airflow: "S3KeySensor with wildcard_match and a check_fn that counts",
		dagster: "a @sensor that counts the files, with the partition as run_key",
		prefect: "threshold, within and for_each on an event trigger",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Poll > 0 },
		airflow: "poke_interval",
		dagster: "minimum_interval_seconds",
		prefect: "retry_delay_seconds on a task that checks",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Timeout != nil },
		airflow: `the sensor's timeout, with trigger_rule="all_done" on the next task`,
		dagster: "a deadline in the sensor's code",
		prefect: "a schedule at the deadline",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Refire },
		airflow: "an asset schedule for what comes later",
		dagster: "a run_key that changes with the data",
		prefect: "a second trigger on the chunks' events",
	},
	{
		applies: func(t plan.Trigger) bool { return t.Kind == plan.Sweep },
		airflow: "a scheduled DAG that lists the source and uses TriggerDagRunOperator",
		dagster: "a @sensor that lists the source, with each partition's newest change in its run_key",
		prefect: "a scheduled flow that lists the source and calls run_deployment",
	},
}

// settings says what to look for in each scheduler to build a candidate.
func settings(c *Candidate) []Setting {
	var airflow, dagster, prefect []string
	for _, feature := range counterparts {
		if slices.ContainsFunc(c.Triggers, feature.applies) {
			airflow = append(airflow, feature.airflow)
			dagster = append(dagster, feature.dagster)
			prefect = append(prefect, feature.prefect)
		}
	}

	return []Setting{
		{Tool: "Airflow", Look: strings.Join(airflow, "; ")},
		{Tool: "Dagster", Look: strings.Join(dagster, "; ")},
		{Tool: "Prefect", Look: strings.Join(prefect, "; ")},
	}
}
