package tune

import (
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// sentence says a candidate in words, and what it cannot see.
func sentence(c *Candidate, every string) string {
	text := plan.TriggersInWords(c.Triggers, every)
	text = strings.ToUpper(text[:1]) + text[1:] + "."
	if !slices.ContainsFunc(c.Triggers, catchesUp) {
		text += " This is fitted to the past, and not safe: data that comes later or otherwise than it has so far is missed, with no error."
	}
	return text
}

// catchesUp reports whether a trigger reads data however late it comes.
func catchesUp(t plan.Trigger) bool {
	declared := t.WaitsForManifest() || t.Until.Sign == plan.Marker
	return t.Kind == plan.Event || t.Kind == plan.Sweep && t.Window == 0 || t.Refire && (t.Timeout != nil || t.Until.Chunks == 1) || declared && (t.Timeout == nil || t.Refire)
}

// counterparts says where Airflow, Dagster and Prefect have each part of a trigger. docs/reference/schedulers.md has the sources.
var counterparts = []struct {
	applies func(plan.Trigger) bool
	in      [3]string
}{
	{func(t plan.Trigger) bool { return t.Kind == plan.Schedule }, [...]string{
		"a cron string in schedule", "a schedule's cron_schedule", "a Cron schedule on the deployment"}},
	{func(t plan.Trigger) bool { return t.Lookback > 0 }, [...]string{
		"TriggerDagRunOperator with reset_dag_run=True for each earlier period", "a RunRequest for each recent partition", "run_deployment for each recent period"}},
	{func(t plan.Trigger) bool { return t.Kind == plan.Event }, [...]string{
		"schedule=[Asset(...)] with an AssetWatcher", "a @sensor with a run_key for each file", "a DeploymentEventTrigger"}},
	{func(t plan.Trigger) bool { return t.Quiet > 0 }, [...]string{
		"inactivity_period of S3KeysUnchangedSensor, the nearest to a quiet period", "the last arrival's time in the sensor's cursor",
		"the Proactive posture, with the same event in after and expect, and the quiet period in within"}},
	{func(t plan.Trigger) bool { return t.Until.Sign == plan.Marker }, [...]string{
		"S3KeySensor on _SUCCESS", "a @sensor that checks the marker, with the partition as run_key", "a DeploymentEventTrigger that expects the marker's event"}},
	{func(t plan.Trigger) bool { return t.Until.Sign == plan.Manifest || t.Until.Sign == plan.Watermark }, [...]string{
		"S3KeySensor with wildcard_match and check_fn", "a @sensor that makes the check, with the partition as run_key", "an event-triggered flow that makes the check first"}},
	{func(t plan.Trigger) bool { return t.Until.Chunks > 0 }, [...]string{
		"S3KeySensor with wildcard_match and a check_fn that counts", "a @sensor that counts the files, with the partition as run_key", "threshold, within and for_each on an event trigger"}},
	{func(t plan.Trigger) bool { return t.Poll > 0 }, [...]string{
		"poke_interval", "minimum_interval_seconds", "retry_delay_seconds on a task that checks"}},
	{func(t plan.Trigger) bool { return t.Timeout != nil }, [...]string{
		`the sensor's timeout, with trigger_rule="all_done" on the next task`, "a deadline in the sensor's code", "a schedule at the deadline"}},
	{func(t plan.Trigger) bool { return t.Refire }, [...]string{
		"an asset schedule for what comes later", "a run_key that changes with the data", "a second trigger on the chunks' events"}},
	{func(t plan.Trigger) bool { return t.Kind == plan.Sweep }, [...]string{
		"a scheduled DAG that lists the source and uses TriggerDagRunOperator", "a @sensor that lists the source, with each partition's newest change in its run_key",
		"a scheduled flow that lists the source and calls run_deployment"}},
}

func settings(c *Candidate) (all []Setting) {
	for tool, name := range [...]string{"Airflow", "Dagster", "Prefect"} {
		var parts []string
		for _, counterpart := range counterparts {
			if slices.ContainsFunc(c.Triggers, counterpart.applies) {
				parts = append(parts, counterpart.in[tool])
			}
		}
		all = append(all, Setting{name, strings.Join(parts, "; ")})
	}
	return all
}
