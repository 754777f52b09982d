package airflowtest

import (
	"fmt"
	"time"
)

// pipeline is a DAG that runs on the virtual clock, with its scenario.
type pipeline struct {
	dag      string
	scenario string
	// arrivals are in order. Their times are whole minutes, so that each falls on a look of a sensor.
	arrivals []arrival
	// onArrival tells Airflow of one that comes after the start. It is nil if only sensors look for them.
	onArrival func(*replay, arrival)
}

// nightly starts the scenario of a DAG that catches up on some days at the start.
// It ends in the list of triggers.
func nightly(days int) string {
	return fmt.Sprintf(`
calendar: {every: day, from: 2025-03-01, to: 2025-03-%02d}
downtime: [{from: 2025-03-01T00:00:00Z, to: %s}]
catchup: all
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}`, days, start.Format(time.RFC3339))
}

const (
	minute = time.Minute
	// before is the time of what has landed by the start.
	before = -time.Hour
)

const oneRunOnAssets = `
triggers: [{kind: updates}]
max_runs: 1
tasks: [{name: load, duration: 30m}]`

const bothAssets = `
triggers: [{kind: updates, of: {all: [a, b]}}]
tasks: [{name: load, duration: 1h}]`

// pipelines has those with the most steps first.
var pipelines = []pipeline{
	{
		dag: "pool_order",
		scenario: nightly(2) + `
pools: {pool_order: 1}
tasks:
  - {name: alone, pool: pool_order, duration: 10m}
  - {name: first, pool: pool_order, duration: 10m}
  - {name: second, after: [first], pool: pool_order, duration: 10m}
  - {name: last, after: [second], duration: 10m}`,
	},
	{
		dag: "sensor_under_one_run",
		scenario: nightly(3) + `
max_runs: 1
tasks:
  - {name: wait, waits_for: {source: a, until: {chunks: 1}, timeout: 6h}, retries: 2}
  - {name: load, after: [wait], duration: 10m}`,
		arrivals: []arrival{{source: "a", day: 1, after: before}, {source: "a", day: 3, after: before}},
	},
	{
		dag: "trigger_rules",
		scenario: nightly(1) + `
tasks:
  - {name: good, duration: 10m}
  - {name: bad, duration: 10m, fail: 1, retries: 1}
  - {name: skip, waits_for: {source: a, until: {chunks: 1}, timeout: 30m, on_timeout: skip}}
  - {name: success_of_bad, after: [good, bad], duration: 10m}
  - {name: success_of_skip, after: [good, skip], duration: 10m}
  - {name: done_of_bad_skip, after: [bad, skip], when: all_done, duration: 10m}
  - {name: one_of_good_bad, after: [good, bad], when: one_success, duration: 10m}
  - {name: one_of_bad_skip, after: [bad, skip], when: one_success, duration: 10m}
  - {name: one_of_skip, after: [skip], when: one_success, duration: 10m}
  - {name: none_of_good_skip, after: [good, skip], when: none_failed, duration: 10m}
  - {name: none_of_skip, after: [skip], when: none_failed, duration: 10m}
  - {name: none_of_good_bad, after: [good, bad], when: none_failed, duration: 10m}
  - {name: done_of_called_off, after: [none_of_good_bad], when: all_done, duration: 10m}`,
		arrivals: []arrival{{source: "a", day: 1, after: 90 * minute}},
	},
	{
		dag: "pool_slots",
		scenario: nightly(1) + `
pools: {pool_slots: 3}
tasks:
  - {name: narrow, pool: pool_slots, duration: 20m}
  - {name: wider, pool: pool_slots, pool_slots: 3, priority: 5, duration: 10m}
  - {name: wide, pool: pool_slots, pool_slots: 2, priority: 9, duration: 10m}`,
	},
	{
		dag: "sensor_in_a_pool",
		scenario: nightly(1) + `
pools: {sensor_in_a_pool: 1}
tasks:
  - {name: other, pool: sensor_in_a_pool, duration: 10m}
  - {name: wait, pool: sensor_in_a_pool, waits_for: {source: a, until: {chunks: 1}, timeout: 6h}}
  - {name: load, after: [wait], duration: 10m}`,
		arrivals: []arrival{{source: "a", day: 1, after: 90 * minute}},
	},
	{
		dag:       "events_during_a_run",
		scenario:  oneRunOnAssets,
		onArrival: (*replay).sendEvent,
		arrivals: []arrival{
			{source: "a", day: 1},
			{source: "a", day: 2, after: 5 * minute},
			{source: "a", day: 3, after: 10 * minute},
			{source: "a", day: 4, after: 15 * minute},
		},
	},
	{
		dag:       "event_after_those_left",
		scenario:  oneRunOnAssets,
		onArrival: (*replay).sendEvent,
		arrivals: []arrival{
			{source: "a", day: 1},
			{source: "a", day: 2, after: 5 * minute},
			{source: "a", day: 3, after: 10 * minute},
			{source: "a", day: 4, after: 90 * minute},
		},
	},
	{
		dag:       "both_assets",
		scenario:  bothAssets,
		onArrival: (*replay).sendEvent,
		arrivals: []arrival{
			{source: "a", day: 1},
			{source: "a", day: 2, after: 1 * minute},
			{source: "b", day: 1, after: 2 * minute},
			{source: "b", day: 2, after: 3 * minute},
			{source: "a", day: 3, after: 4 * minute},
			{source: "b", day: 3, after: 5 * minute},
		},
	},
	{
		// Here each event has a day of its own, so the days of a run say exactly which events it took.
		dag:       "both_assets_by_event",
		scenario:  bothAssets,
		onArrival: (*replay).sendEvent,
		arrivals: []arrival{
			{source: "a", day: 1},
			{source: "a", day: 2, after: 1 * minute},
			{source: "b", day: 3, after: 2 * minute},
			{source: "b", day: 4, after: 3 * minute},
			{source: "a", day: 5, after: 4 * minute},
			{source: "b", day: 6, after: 5 * minute},
		},
	},
	{
		dag: "nested_assets",
		scenario: `
triggers: [{kind: updates, of: {any: [c, {all: [a, b]}]}}]
tasks: [{name: load, duration: 1h}]`,
		onArrival: (*replay).sendEvent,
		arrivals: []arrival{
			{source: "a", day: 1},
			{source: "c", day: 2, after: 1 * minute},
			{source: "b", day: 3, after: 2 * minute},
			{source: "a", day: 4, after: 3 * minute},
		},
	},
	{
		dag: "sensor_in_a_branch",
		scenario: nightly(2) + `
tasks:
  - {name: load, reads: [a], duration: 10m}
  - {name: sales, after: [load], duration: 10m}
  - {name: wait, after: [load], waits_for: {source: b, until: {chunks: 1}, timeout: 6h}}
  - {name: net_sales, reads: [b], after: [wait], duration: 10m}`,
		arrivals: []arrival{
			{source: "a", day: 1, after: before},
			{source: "a", day: 2, after: before},
			{source: "b", day: 2, after: before},
			{source: "b", day: 1, after: 90 * minute},
		},
	},
	{
		// The first day still loads when the second is skipped.
		dag: "past_after_skip",
		scenario: nightly(3) + `
tasks:
  - {name: wait, waits_for: {source: a, until: {chunks: 1}, timeout: 6h, on_timeout: skip}}
  - {name: load, after: [wait, load@-1], duration: 8h}`,
		arrivals: []arrival{{source: "a", day: 1, after: before}, {source: "a", day: 3, after: before}},
	},
	{
		dag: "past_after_failure",
		scenario: nightly(3) + `
tasks:
  - {name: wait, waits_for: {source: a, until: {chunks: 1}, timeout: 6h}}
  - {name: load, after: [wait, load@-1], duration: 10m}`,
		arrivals: []arrival{{source: "a", day: 1, after: before}, {source: "a", day: 3, after: before}},
	},
	{
		// The sweep stands for someone who clears the run of a day that has been corrected.
		dag: "past_after_correction",
		scenario: nightly(3) + `
  - {kind: sweep, every: 1h}
tasks: [{name: load, after: [load@-1], duration: 10m}]`,
		onArrival: (*replay).clearRun,
		arrivals: []arrival{
			{source: "a", day: 1, after: before},
			{source: "a", day: 2, after: before},
			{source: "a", day: 3, after: before},
			{source: "a", day: 1, after: 120 * minute},
		},
	},
	{
		dag: "past_on_assets",
		scenario: `
triggers: [{kind: updates}]
tasks: [{name: load, after: [load@-1], duration: 30m}]`,
		onArrival: (*replay).sendEvent,
		arrivals:  []arrival{{source: "a", day: 1}, {source: "a", day: 2, after: 5 * minute}},
	},
}
