package airflowtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatbus/hatbus/scenarios"
)

// casesAtOnce keeps the tasks that wait at their gates fewer than Airflow's workers.
const casesAtOnce = 7

func TestSameRunsAsAirflow(t *testing.T) {
	a := startAirflow(t)

	// The cases mostly wait, so more of them run at once than t.Parallel would allow on a small machine.
	var cases sync.WaitGroup
	turns := make(chan struct{}, casesAtOnce)
	launch := func(name string, test func(*testing.T)) {
		turns <- struct{}{}
		cases.Go(func() {
			t.Run(name, test)
			<-turns
		})
	}

	launch("looks", a.compareLooks)
	launch("latest_tick", a.compareLatestTick)
	for _, p := range pipelines {
		launch(p.dag, func(t *testing.T) {
			t.Helper()
			a.comparePipeline(t, &p)
		})
	}
	for _, s := range schedules {
		launch(s.dag, func(t *testing.T) {
			t.Helper()
			a.compareTicks(t, &s)
		})
	}
	cases.Wait()
}

func (a *airflow) comparePipeline(t *testing.T, p *pipeline) {
	t.Helper()
	simulated := accountOfSimulation(t, saveScenario(t, p.scenario, p.arrivals))
	expectSame(t, a.replay(t, p).lines(), simulated.lines())
}

// schedule is a DAG that only ticks, with the same span of dates as a scenario.
type schedule struct {
	dag      string
	calendar string
	cron     string
	covers   string
}

const (
	juneDays    = "{every: day, from: 2025-06-02, to: 2025-06-09}"
	autumnHours = "{every: hour, from: 2025-10-26T00, to: 2025-10-26T04, timezone: Europe/Berlin}"
)

var schedules = []schedule{
	{
		dag:      "daily",
		calendar: `{every: day, from: 2025-06-02, to: 2025-06-04, due: "+1d 06:00"}`,
		cron:     "30 2 * * *",
		covers:   "ended",
	},
	{dag: "weekdays", calendar: juneDays, cron: "0 6 * * 1-5", covers: "ended"},
	{dag: "weekday_intervals", calendar: juneDays, cron: "0 6 * * 1-5", covers: "interval"},
	{
		dag:      "daily_in_spring",
		calendar: "{every: day, from: 2025-03-28, to: 2025-03-30, timezone: Europe/Berlin}",
		cron:     "30 2 * * *",
		covers:   "ended",
	},
	{
		dag:      "daily_in_autumn",
		calendar: "{every: day, from: 2025-10-24, to: 2025-10-26, timezone: Europe/Berlin}",
		cron:     "30 2 * * *",
		covers:   "ended",
	},
	{
		dag:      "hourly_in_spring",
		calendar: "{every: hour, from: 2025-03-30T00, to: 2025-03-30T04, timezone: Europe/Berlin}",
		cron:     "15 * * * *",
		covers:   "ended",
	},
	{dag: "hourly_in_autumn", calendar: autumnHours, cron: "15 * * * *", covers: "ended"},
	{dag: "night_hours_in_autumn", calendar: autumnHours, cron: "15 1-5 * * *", covers: "ended"},
}

// compareTicks lets Airflow catch up on past dates. It compares each run's tick and, for days, what the run loads.
func (a *airflow) compareTicks(t *testing.T, s *schedule) {
	t.Helper()
	text := fmt.Sprintf(
		"calendar: %s\ntriggers: [{kind: schedule, cron: %q, covers: %s}]",
		s.calendar,
		s.cron,
		s.covers,
	)
	result := simulate(t, saveScenario(t, text, nil), scenarios.Options{})
	describe := func(tick time.Time, days []string) string {
		if result.Setup.Every != "day" {
			return tick.UTC().String()
		}
		return fmt.Sprint(tick.UTC(), " loads ", days)
	}

	var simulated []string
	for _, run := range result.Runs {
		simulated = append(simulated, describe(run.StartedAt.Time(), run.Covers()))
	}

	a.setPaused(t, s.dag, false)
	var inAirflow []string
	for _, run := range a.settle(t, s.dag) {
		days := run.periods()
		if run.intervalStart.Before(run.tick) {
			days = daysEndedIn(run.intervalStart, run.tick)
		}
		inAirflow = append(inAirflow, describe(run.tick, days))
	}
	expectSame(t, inAirflow, simulated)
}

func daysEndedIn(from, to time.Time) []string {
	var days []string
	for day := from; day.Before(to); day = day.AddDate(0, 0, 1) {
		days = append(days, day.Format(time.DateOnly))
	}
	return days
}

// compareLooks runs two sensors in real time. One's marker lands between its time-out and its next look, and the
// other's long after. The second look would have to be 20 seconds late to change the outcome.
func (a *airflow) compareLooks(t *testing.T) {
	t.Helper()
	scenario := nightly(1) + `
tasks:
  - {name: wait_a, waits_for: {source: a, until: {chunks: 1}, poll: 30s, timeout: 50s}, retries: 2}
  - {name: wait_b, waits_for: {source: b, until: {chunks: 1}, poll: 30s, timeout: 50s}, retries: 2}
  - {name: load_a, reads: [a], after: [wait_a]}
  - {name: load_b, reads: [b], after: [wait_b]}`
	path := saveScenario(t, scenario, []arrival{
		{source: "a", day: 1, after: 55 * time.Second},
		{source: "b", day: 1, after: 600 * time.Second},
	})

	tries := map[string]int{}
	var simulated []string
	for _, c := range accountOfSimulation(t, path).changes {
		if c.state == "running" {
			tries[c.task]++
		} else {
			simulated = append(simulated, fmt.Sprintf("%s: %s in try %d", c.task, c.state, tries[c.task]))
		}
	}
	slices.Sort(simulated)
	simulated = append(simulated, fmt.Sprint(simulate(t, path, scenarios.Options{}).Tally.Looks, " looks"))

	a.setPaused(t, "looks", false)
	a.AwaitRow(t, "SELECT 1 FROM dag_run WHERE dag_id = 'looks' AND end_date IS NOT NULL")
	var inAirflow []string
	for _, task := range a.runsOf(t, "looks")[0].tasks {
		inAirflow = append(inAirflow, fmt.Sprintf("%s: %s in try %d", task.name, task.state, task.try))
	}
	looks, err := os.ReadFile(filepath.Join(a.gates, "looks"))
	must(t, err)
	inAirflow = append(inAirflow, fmt.Sprint(strings.Count(string(looks), "\n"), " looks"))

	expectSame(t, inAirflow, simulated)
}

// compareLatestTick holds one run of a DAG with catchup=False while its ticks pass in real time, and asks which tick
// is run next. Ten seconds in Airflow are an hour in the simulation.
func (a *airflow) compareLatestTick(t *testing.T) {
	t.Helper()
	const dag = "latest_tick"
	const scale = 360
	const every = time.Hour / scale

	a.setPaused(t, dag, false)
	a.AwaitRow(t, "SELECT 1 FROM task_instance WHERE dag_id = ? AND state = 'running'", dag)
	held := a.runsOf(t, dag)[0]
	a.Await(t, "three ticks to pass", func() bool { return time.Since(held.queuedAt) > 3*every })
	a.openGate(t, held.tasks[0].gate, true)

	a.Await(t, "the next run", func() bool { return len(a.runsOf(t, dag)) > 1 })
	a.setPaused(t, dag, true)
	runs := a.runsOf(t, dag)
	inAirflow := int(runs[1].tick.Sub(held.tick) / every)
	t.Logf("Airflow next runs tick %d", inAirflow)

	// Airflow chose the tick at some instant between these two, which nearly always give the same.
	simulatedAt := func(end time.Time) int { return nextTickAfterRun(t, end.Sub(held.tick)*scale) }
	earliest := simulatedAt(runs[0].endedAt)
	latest := simulatedAt(runs[1].queuedAt)
	if inAirflow < earliest || inAirflow > latest {
		t.Errorf("Airflow next runs tick %d, and the simulation tick %d to %d", inAirflow, earliest, latest)
	}
}

// nextTickAfterRun returns which hourly tick is run after that of number 0, if a run takes so long.
func nextTickAfterRun(t *testing.T, duration time.Duration) int {
	t.Helper()
	scenario := fmt.Sprintf(`
calendar: {every: hour, from: 2025-03-01T00, to: 2025-03-09T00}
triggers: [{kind: schedule, cron: "0 * * * *", covers: ended}]
catchup: latest
max_runs: 1
tasks: [{name: load, duration: %ds}]`, duration/time.Second+1)
	result := simulate(t, saveScenario(t, scenario, nil), scenarios.Options{})

	for number, period := range result.Periods {
		if period.Label == result.Runs[1].Period {
			return number
		}
	}
	t.Fatalf("the period of the second run, %s, is not in the result", result.Runs[1].Period)
	return 0
}
