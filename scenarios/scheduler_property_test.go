package scenarios_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// keys is a mapping of a scenario file.
type keys map[string]any

// maybe sets a key to one of some values, or leaves it out.
func (k keys) maybe(t *rapid.T, key string, values ...any) {
	if choice := rapid.IntRange(-len(values), len(values)-1).Draw(t, key); choice >= 0 {
		k[key] = values[choice]
	}
}

func drawSchedulerTrigger(t *rapid.T) keys {
	trigger := keys{"kind": drawOneOf(t, "kind", "schedule", "updates", "sweep", "event", "readiness")}
	switch trigger["kind"] {
	case "schedule":
		trigger["covers"] = drawOneOf(t, "covers", "due", "ended", "interval")
		trigger.maybe(t, "cron", "0 6 * * 1,2,5", "0 */9 * * *")
		trigger.maybe(t, "lookback", 1)
	case "updates":
		trigger.maybe(t, "of", "a", keys{"all": []string{"a", "b"}})
	case "sweep":
		trigger["every"] = "7h"
		trigger.maybe(t, "cursor", "key", "modified")
	case "readiness":
		trigger.maybe(t, "poll", "2h")
		trigger.maybe(t, "timeout", "5h")
	}
	return trigger
}

func drawSchedulerTask(t *rapid.T, number, count int) keys {
	task := keys{"name": fmt.Sprint("t", number), "retry_delay": "1h"}

	after := []string{}
	for other := range count {
		if other < number && rapid.Bool().Draw(t, "after") {
			after = append(after, fmt.Sprint("t", other))
		}
		if rapid.IntRange(0, 9).Draw(t, "after the day before") == 9 {
			after = append(after, fmt.Sprint("t", other, "@-1"))
		}
	}
	task["after"] = after

	if rapid.IntRange(0, 3).Draw(t, "sensor") == 3 {
		sensor := keys{"source": drawOneOf(t, "source", "a", "b"), "timeout": "9h"}
		sensor.maybe(t, "until", "marker", "watermark", keys{"chunks": 2})
		sensor.maybe(t, "poll", "2h")
		sensor.maybe(t, "on_timeout", "skip")
		task["waits_for"] = sensor
	}

	task.maybe(t, "when", "all_done", "one_success", "none_failed")
	task.maybe(t, "pool", "p", "q")
	task.maybe(t, "priority", -1, 3)
	task.maybe(t, "duration", "2h", keys{"samples": []string{"1h", "5h", "30h"}})
	task.maybe(t, "timeout", "20h")
	task.maybe(t, "fail", 0.4)
	task.maybe(t, "crash", 0.3)
	task.maybe(t, "retries", 1)
	task.maybe(t, "repair", "8h")
	task.maybe(t, "deadline", "+1d 09:00")
	if task["pool"] == "q" {
		task.maybe(t, "pool_slots", 2)
	}
	return task
}

// drawScheduler saves a scenario that uses the keys of a real scheduler, and returns its path.
func drawScheduler(t *rapid.T, folder string) string {
	source := func(name string) keys {
		draw := keys{"chunks": keys{"min": 0, "max": 3}, "lateness": keys{"median": "2h", "p95": "2d"}, "spacing": "3h"}
		return keys{"name": name, "draw": draw}
	}
	file := keys{
		"seed":     rapid.IntRange(0, 1000).Draw(t, "seed"),
		"calendar": keys{"from": "2026-03-01", "to": "2026-03-09"},
		"sources":  []keys{source("a"), source("b")},
		"triggers": rapid.SliceOfN(rapid.Custom(drawSchedulerTrigger), 1, 2).Draw(t, "triggers"),
		"pools":    keys{"p": 1, "q": 3},
	}
	file.maybe(t, "like", "airflow")
	file.maybe(t, "overlap", "queue", "merge", "drop")
	file.maybe(t, "max_runs", 1, 2)
	file.maybe(t, "slots", 2)
	file.maybe(t, "repeat", true, false)
	file.maybe(t, "catchup", "latest", "none")
	file.maybe(t, "downtime", []keys{{"from": "2026-03-03T05:00:00Z", "to": "2026-03-05T13:00:00Z"}})

	tasks := make([]keys, rapid.IntRange(1, 5).Draw(t, "tasks"))
	for i := range tasks {
		tasks[i] = drawSchedulerTask(t, i, len(tasks))
	}
	file["tasks"] = tasks

	text, err := json.Marshal(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(string(text))

	path := filepath.Join(folder, "scheduler.yaml")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// referee follows a simulation by its events alone, and shares no code with the roles.
type referee struct {
	t    *rapid.T
	plan plan.Plan

	runs         []*refereedRun
	active, peak int64
	// used counts the slots in use by pool, and under "" all running tasks. Sensors are left out.
	used map[string]int
	// chunks counts what has landed, by period and source.
	chunks map[[2]int]int32
}

type refereedRun struct {
	periods []int
	// lastAttempt holds the end of each task's.
	lastAttempt map[int]*event.Event
	// saw holds the chunks that it saw by period, source and task.
	saw map[[3]int]int32
}

func (r *referee) watch(step event.Step) event.Step {
	return func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		r.observe(cause)
		return step(cause, out)
	}
}

func (r *referee) observe(e *event.Event) {
	switch e.Kind {
	case event.Notified:
		r.chunks[[2]int{e.Period, int(e.Of)}]++
	case event.RunStarted:
		r.checkUp(e)
		r.active++
		r.peak = max(r.peak, r.active)
		periods := append(slices.Clone(e.Body.(*event.Run).Earlier.Items()), e.Period)
		r.runs = append(r.runs, &refereedRun{
			periods:     periods,
			lastAttempt: map[int]*event.Event{},
			saw:         map[[3]int]int32{},
		})
	case event.RunFinished:
		r.active--
		r.checkRules(r.runs[e.Body.(*event.Run).Number-1])
	case event.Task:
		r.checkUp(e)
		r.takeSlots(e, +1)
	case event.Done, event.Failed:
		r.takeSlots(e, -1)
		r.noteAttempt(e)
	}
}

func (r *referee) checkUp(e *event.Event) {
	for _, down := range r.plan.Downtimes {
		if down.Start <= e.At && e.At < down.End {
			r.t.Errorf("%s happens at %s, in a downtime", e.Kind.Traits().Subject, e.At)
		}
	}
}

func (r *referee) takeSlots(e *event.Event, sign int) {
	task := &r.plan.Tasks[e.Of]
	if task.WaitsFor != nil {
		return
	}

	r.used[""] += sign
	if task.Pool != "" {
		r.used[task.Pool] += sign * max(task.PoolSlots, 1)
	}
	if r.used["p"] > 1 || r.used["q"] > 3 || r.plan.Slots > 0 && r.used[""] > r.plan.Slots {
		r.t.Errorf("at %s the slots in use are %v", e.At, r.used)
	}
}

func (r *referee) noteAttempt(e *event.Event) {
	write := e.Body.(*event.Write)
	if write.Run == 0 {
		return
	}

	run := r.runs[write.Run-1]
	run.lastAttempt[int(e.Of)] = new(*e)
	for _, seen := range write.Saw {
		run.saw[[3]int{int(seen.Period), int(seen.Source), int(e.Of)}] = seen.To
	}
}

// checkRules wants a task of an ended run to have run just if its rule allows. Tasks come after lower numbers only.
func (r *referee) checkRules(run *refereedRun) {
	endings := make([]string, len(r.plan.Tasks))

	for number, task := range r.plan.Tasks {
		inputs := map[string]int{}
		for _, need := range task.Needs {
			if need.Lag == 0 {
				inputs[endings[need.Task]]++
			}
		}

		mayRun := map[plan.When]bool{
			plan.AllSuccess: inputs["failed"]+inputs["skipped"] == 0,
			plan.AllDone:    true,
			plan.NoneFailed: inputs["failed"] == 0,
			plan.OneSuccess: inputs["succeeded"] > 0 || len(inputs) == 0,
		}[task.When]

		last := run.lastAttempt[number]
		switch {
		case mayRun != (last != nil):
			r.t.Errorf(
				"%s has when: %s and the inputs %v, and its last attempt is %v",
				task.Name,
				task.When,
				inputs,
				last,
			)
		case last == nil && inputs["failed"] > 0 && inputs["skipped"] > 0 && task.When == plan.AllSuccess:
			// It ends as whichever came first, which its dependents then go by.
			return
		case last == nil && inputs["failed"] > 0:
			endings[number] = "failed"
		case last == nil:
			endings[number] = "skipped"
		case last.Kind == event.Done:
			endings[number] = "succeeded"
		case last.Body.(*event.Write).TimedOut && task.WaitsFor != nil && task.WaitsFor.OnTimeout == "skip":
			endings[number] = "skipped"
		default:
			endings[number] = "failed"
		}
	}
}

// count works out the counts of the runs from all that each has seen.
func (r *referee) count() (counts sink.Tally) {
	latest := map[int]*refereedRun{}
	starts := map[int]int{}

	for _, run := range r.runs {
		var sawSome, lacksSome, sawNew bool
		for _, period := range run.periods {
			for task := range r.plan.Tasks {
				for _, source := range r.plan.Tasks[task].Sources {
					key := [3]int{period, source, task}
					sawSome = sawSome || run.saw[key] > 0
					lacksSome = lacksSome || run.saw[key] < r.chunks[[2]int{period, source}]
					sawNew = sawNew ||
						run.saw[key] > 0 && (latest[period] == nil || run.saw[key] > latest[period].saw[key])
				}
			}

			latest[period] = run
			starts[period]++
			if starts[period] == 2 {
				counts.Duplicate++
			}
		}

		if sawSome && lacksSome {
			counts.Partial++
		}
		if sawSome && !sawNew {
			counts.Redundant++
		}
	}

	counts.Runs = int64(len(r.runs))
	counts.PeakRuns = r.peak
	return counts
}

func TestASchedulerKeepsItsRules(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		scenario := load(t, drawScheduler(t, folder), scenarios.Options{})
		r := &referee{t: t, plan: scenario.Plan(), used: map[string]int{}, chunks: map[[2]int]int32{}}

		sim, store := scenario.Wire()
		sim.Sink = r.watch(sim.Sink)
		newWorker := sim.Worker
		sim.Worker = func(task int, read event.Reader) event.Step { return r.watch(newWorker(task, read)) }
		if err := bus.InMemory(t.Context(), sim); err != nil {
			t.Fatal(err)
		}

		result := store.Result()
		got := result.Tally
		expect(t, "counts", r.count(), sink.Tally{
			Runs:      got.Runs,
			Partial:   got.Partial,
			Duplicate: got.Duplicate,
			Redundant: got.Redundant,
			PeakRuns:  got.PeakRuns,
		})
		if r.plan.RunsAtOnce > 0 && r.peak > int64(r.plan.RunsAtOnce) {
			t.Errorf("%d runs were active at once", r.peak)
		}
		checkListsAgainstTally(t, &result)
	})
}

func checkListsAgainstTally(t *rapid.T, result *sink.Result) {
	var partial, late, unfinished int64
	for _, run := range result.Runs {
		if run.Outcome == sink.Partial {
			partial++
		}
	}
	for _, period := range result.Periods {
		if period.Late {
			late++
		}
		if period.Unfinished {
			unfinished++
		}
	}

	expect(t, "partial runs", partial, result.Tally.Partial)
	expect(t, "late periods", late, result.Tally.Late)
	if unfinished < result.Tally.Unfinished {
		t.Errorf("%d periods are marked as unfinished, and the tally has %d", unfinished, result.Tally.Unfinished)
	}
	for _, deadline := range result.Deadlines {
		if int64(deadline.Late) > late || deadline.Met+deadline.Late != deadline.Periods {
			t.Errorf("%d periods are late, and a deadline has %+v", late, deadline)
		}
	}
}

func TestASchedulerGivesOneResultHoweverItIsRun(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path := drawScheduler(t, folder)
		scenario := load(t, path, scenarios.Options{})
		want := simulateWith(t, path, scenarios.Options{Seed: new(scenario.Seed() + 7), Explain: "2026-03-04"}).Digest

		// The last trial has roles that others have used.
		var last string
		keep := func(outcome *scenarios.Outcome) error {
			last = outcome.Digest
			return nil
		}
		if err := scenario.Sweep(
			t.Context(),
			nil,
			scenarios.Sweep{Seeds: 8, Workers: 1, Full: true},
			keep,
		); err != nil {
			t.Fatal(err)
		}
		expect(t, "the digest of a trial", last, want)

		text, err := scenario.Text(folder, "")
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, "the digest of the saved file", simulate(t, path, scenario.Seed()+7).Digest, want)
	})
}

func TestASchedulerGivesTheSameOverTheBus(t *testing.T) {
	testtool.Slow(t, "it sends a hundred scenarios over the bus")
	on, err := bus.Open(t.Context(), bus.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer on.Close()

	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path := drawScheduler(t, folder)
		got, err := load(t, path, scenarios.Options{}).Run(t.Context(), on)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "result", got, simulateWith(t, path, scenarios.Options{}))
	})
}
