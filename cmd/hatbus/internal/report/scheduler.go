package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

var toolNames = map[string]string{"airflow": "Airflow", "dagster": "Dagster", "prefect": "Prefect", "cron": "cron"}

var catchupRules = map[string]string{
	"latest": "catching up on only the latest tick",
	"none":   "no catching up",
}

// SchedulerRules has a phrase for each rule or limit of a result's scheduler that is not as by default.
func SchedulerRules(r *scenarios.Result) []string {
	scheduler := &r.Setup.Scheduler

	var rules []string
	if scheduler.Like != "" {
		rules = append(rules, "like "+toolNames[scheduler.Like])
	}
	if scheduler.MaxRuns > 0 {
		rules = append(rules, "at most "+words.Count(scheduler.MaxRuns, "run")+" at once")
	}
	if len(scheduler.Pools) > 0 {
		rules = append(rules, poolsText(scheduler.Pools))
	}
	if len(scheduler.Downtime) > 0 {
		rules = append(rules, downtimeText(r))
	}
	if scheduler.Catchup != "" {
		rules = append(rules, catchupRules[scheduler.Catchup])
	}
	if scheduler.NoRepeats {
		rules = append(rules, "no repeats when an input changes")
	}
	return rules
}

func poolsText(pools map[string]int) string {
	const maxNamed = 3
	if len(pools) > maxNamed {
		return words.Count(len(pools), "pool")
	}

	var sizes []string
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		sizes = append(sizes, words.Count(pools[name], "slot")+" in the pool "+name)
	}
	return words.List(sizes, "and")
}

func downtimeText(r *scenarios.Result) string {
	downtimes := r.Setup.Scheduler.Downtime
	clock := func(at event.Time) string { return at.Time().In(Zone(r)).Format("2006-01-02 15:04") }

	from := clock(downtimes[0].From)
	to := clock(downtimes[len(downtimes)-1].To)
	if len(downtimes) == 1 {
		return fmt.Sprintf("down from %s to %s", from, to)
	}
	return fmt.Sprintf("down %s between %s and %s", words.Count(len(downtimes), "time"), from, to)
}
