package scenarios_test

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
	"github.com/hatbus/hatbus/workers"
)

// pipeline is a random scenario of drawn sources and any graph.
type pipeline struct {
	sources, triggers []string
	// needs holds, for each task, the tasks that it comes after with their lags.
	needs          [][][2]int
	tasks          []string
	slots, days    int
	overlap, write string
	seed           int64
}

var anyTrigger = rapid.SampledFrom([]string{
	"{kind: schedule}", "{kind: schedule, offset: 3h, lookback: 2}", `{kind: schedule, cron: "30 2,14 * * *"}`,
	"{kind: event}", "{kind: event, quiet: 2h}",
	"{kind: readiness}", "{kind: readiness, until: marker, refire: true}", "{kind: readiness, until: watermark, timeout: 9h}",
	"{kind: readiness, until: {chunks: 3}, poll: 50m, timeout: 1d, on_timeout: run, refire: true}",
	"{kind: sweep, every: 5h}", "{kind: sweep, every: 1d, window: 2d}",
})

var anyPipeline = rapid.Custom(func(t *rapid.T) pipeline {
	p := pipeline{
		triggers: rapid.SliceOfN(anyTrigger, 1, 3).Draw(t, "triggers"),
		slots:    rapid.IntRange(0, 3).Draw(t, "slots"), days: rapid.IntRange(1, 7).Draw(t, "days"),
		overlap: rapid.SampledFrom([]string{"parallel", "queue", "merge", "drop"}).Draw(t, "overlap"),
		write:   rapid.SampledFrom([]string{"merge", "replace"}).Draw(t, "write"),
		seed:    rapid.Int64Range(0, 1000).Draw(t, "seed"),
	}
	for i := range rapid.IntRange(1, 2).Draw(t, "sources") {
		p.sources = append(p.sources, fmt.Sprintf("{name: s%d, draw: {chunks: {min: 0, max: 4}, lateness: %s, spacing: %s}, notifications: %s}", i,
			rapid.SampledFrom([]string{"0", "3h", "{median: 2h, p95: 3d}"}).Draw(t, "lateness"),
			rapid.SampledFrom([]string{"0", "1h", "{median: 1h, p95: 20h}"}).Draw(t, "spacing"),
			rapid.SampledFrom([]string{"{}", "{lost: 0.3, duplicate: 0.3}", "{delay: {median: 1m, p95: 5h}}"}).Draw(t, "news")))
	}
	count := rapid.IntRange(1, 5).Draw(t, "tasks")
	p.needs = make([][][2]int, count)
	for task := range count {
		var after []string
		for other := range count {
			// Within a period only an earlier task will do, which rules out a cycle.
			if lag := rapid.IntRange(0, 7).Draw(t, "edge") % 6; lag < 3 && (lag > 0 || other < task) {
				p.needs[task], after = append(p.needs[task], [2]int{other, lag}), append(after, fmt.Sprintf("t%d@-%d", other, lag))
			}
		}
		p.tasks = append(p.tasks, fmt.Sprintf("{name: t%d, after: [%s], duration: %s, fail: %s, retries: %d, retry_delay: 20m}", task, strings.Join(after, ", "),
			rapid.SampledFrom([]string{"0", "1h", "{median: 30m, p95: 9h}"}).Draw(t, "duration"),
			rapid.SampledFrom([]string{"0", "0", "0.3", "1"}).Draw(t, "fail"), rapid.IntRange(0, 2).Draw(t, "retries")))
	}
	return p
})

// save writes the pipeline's file. Its days include a clock change.
func (p pipeline) save(t rapid.TB, folder string) string {
	list := func(items []string) string { return "\n  - " + strings.Join(items, "\n  - ") }
	text := fmt.Sprintf("seed: %d\ncalendar: {from: 2026-10-22, to: 2026-10-%d, timezone: Europe/Berlin, due: \"+1d 02:30\"}\n"+
		"sources:%s\ntriggers:%s\ntasks:%s\nslots: %d\noverlap: %s\nwrite: %s\n",
		p.seed, 21+p.days, list(p.sources), list(p.triggers), list(p.tasks), p.slots, p.overlap, p.write)
	path := filepath.Join(folder, "pipeline.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type attempt struct {
	task, day  int
	start, end time.Time
	failed     bool
}

// watch runs a pipeline with tasks that note their own attempts, in the order of their starts.
func watch(t *rapid.T, p pipeline, folder string) (*scenarios.Result, []attempt) {
	var attempts []attempt
	tasks := map[string]workers.Task{}
	for task := range p.tasks {
		tasks[fmt.Sprint("t", task)] = func(a workers.Attempt) (time.Duration, bool) {
			luck := fnv.New32a()
			_, _ = fmt.Fprint(luck, p.seed, task, a)
			took, fails := time.Duration(luck.Sum32()>>8%4)*90*time.Minute, strings.Contains(p.tasks[task], "fail: 0.3") && luck.Sum32()>>16%3 == 0
			day, _ := time.Parse(time.DateOnly, a.Period)
			attempts = append(attempts, attempt{task, day.Day() - 22, a.At, a.At.Add(took), fails})
			return took, fails
		}
	}
	return simulateWith(t, p.save(t, folder), scenarios.Options{Tasks: tasks}), attempts
}

func TestRandomGraphsKeepTheirRules(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		result, attempts := watch(t, p, folder)
		finished := map[[2]int]bool{}
		for i, a := range attempts {
			for _, need := range p.needs[a.task] {
				if day := a.day - need[1]; day >= 0 && !slices.ContainsFunc(attempts[:i], func(b attempt) bool {
					return b.task == need[0] && b.day == day && !b.failed && !b.end.After(a.start)
				}) {
					t.Fatalf("%+v starts before task %d of day %d has finished", a, need[0], day)
				}
			}
			running := 1
			for _, b := range attempts[:i] {
				if b.end.After(a.start) {
					running++
				}
			}
			if p.slots > 0 && running > p.slots {
				t.Fatalf("%+v is one of %d attempts on %d slots", a, running, p.slots)
			}
			key := [2]int{a.task, a.day}
			finished[key] = finished[key] || !a.failed
		}

		var blocked, unfinished int64
		last := map[string]sink.Run{}
		for _, run := range result.Runs {
			if before, ok := last[run.Period]; ok && p.overlap != "parallel" && run.StartedAt < before.FinishedAt {
				t.Fatalf("under overlap: %s, %+v starts during %+v", p.overlap, run, before)
			}
			last[run.Period] = run
		}
		for day, period := range result.Periods {
			whole := true
			for task := 0; task < len(p.tasks) && last[period.Label] != (sink.Run{}); task++ {
				done, tried := finished[[2]int{task, day}]
				if whole = whole && done; !tried {
					blocked++
				}
			}
			if !whole {
				unfinished++
			}
		}
		expect(t, "blocked and unfinished", [2]int64{result.Tally.Blocked, result.Tally.Unfinished}, [2]int64{blocked, unfinished})
	})
}

func TestTasksAndTriggersMoveNoArrival(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p, other := anyPipeline.Draw(t, "pipeline"), anyPipeline.Draw(t, "other")
		other.sources, other.seed, other.days = p.sources, p.seed, p.days+2
		first := simulateWith(t, p.save(t, folder), scenarios.Options{})
		second := simulateWith(t, other.save(t, folder), scenarios.Options{})
		for day, period := range first.Periods {
			expect(t, "arrivals of "+period.Label, second.Periods[day].Arrivals, period.Arrivals)
		}
	})
}

func TestSweepMendsAnyOtherTrigger(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		p.triggers, p.tasks, p.overlap = append(p.triggers, "{kind: sweep, every: 7h}"), []string{"{name: load, duration: {median: 1h, p95: 20h}}"}, "merge"
		if tally := simulateWith(t, p.save(t, folder), scenarios.Options{}).Tally; tally.Missing != 0 {
			t.Fatalf("%+v", tally)
		}
	})
}

func TestExplainingChangesNothing(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path := anyPipeline.Draw(t, "pipeline").save(t, folder)
		explained := simulateWith(t, path, scenarios.Options{Explain: "2026-10-22"})
		expect(t, "digest", explained.Digest, simulateWith(t, path, scenarios.Options{}).Digest)
		if last := explained.Story[len(explained.Story)-1].Text; !strings.HasPrefix(last, "in the end") {
			t.Fatalf("the story ends with %q", last)
		}
	})
}

// sensor really makes each look that the built-in poll skips and only counts.
type sensor struct {
	every  time.Duration
	chunks int
}

func (sensor) Start(c *orchestrator.Control) {
	for period := range c.Periods() {
		c.Wake(c.Due(period), period)
	}
}

func (sensor) Notified(*orchestrator.Control, orchestrator.Notice) {}

func (s sensor) Woken(c *orchestrator.Control, period int) {
	if c.Look(period).Chunks >= s.chunks {
		c.Fire(period, "found")
	} else if !c.Over() {
		c.Wake(c.Now().Add(s.every), period)
	}
}

func TestPollEqualsLookingEachTime(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		s := sensor{time.Duration(rapid.IntRange(1, 30).Draw(t, "every")) * 30 * time.Minute, rapid.IntRange(1, 5).Draw(t, "chunks")}
		p.triggers = []string{fmt.Sprintf("{kind: readiness, until: {chunks: %d}, poll: %s}", s.chunks, s.every)}
		p.tasks, p.slots = []string{"{name: load}"}, 0
		path := p.save(t, folder)
		stepped := simulateWith(t, path, scenarios.Options{NewTrigger: func() orchestrator.Trigger { return s }})
		expect(t, "tally", simulateWith(t, path, scenarios.Options{}).Tally, stepped.Tally)
	})
}

// Two days, due at their ends; each has a chunk 10 hours later. Small cases, worked out by hand.
func TestWorkedCases(t *testing.T) {
	const base = "calendar: {from: 2026-03-01, to: 2026-03-02}\nsources: [{name: a, draw: {lateness: 10h}}]\n"
	const hour = 3600
	for name, c := range map[string]struct {
		text string
		want map[string]int64
	}{
		"a sweep looks from each day's start to 3 March, 12:00": {"triggers: [{kind: sweep, every: 6h}]",
			map[string]int64{"runs": 2, "looks": 11 + 7, "delay_seconds": 24 * hour}},
		"a window ends the looks, and loses what is older": {"triggers: [{kind: sweep, every: 6h, window: 11h}]",
			map[string]int64{"runs": 0, "looks": 6 + 6, "missing": 2}},
		"a sweep leaves alone what a schedule fires at that instant": {"triggers: [{kind: sweep, every: 12h}, {kind: schedule, offset: 12h}]",
			map[string]int64{"runs": 2}},
		"a look comes before a time-out at the same instant": {"triggers: [{kind: readiness, poll: 5h, timeout: 10h}]",
			map[string]int64{"runs": 2, "looks": 6}},
		"a time-out that runs, and refire": {"triggers: [{kind: readiness, timeout: 1h, on_timeout: run, refire: true}]",
			map[string]int64{"runs": 4, "empty": 2, "missing": 0, "looks": 0}},
		"a heartbeat moves the watermark ahead of the data": {"triggers: [{kind: readiness, until: watermark}]\nsources: [{draw: {lateness: 10h}, heartbeat: 1h}]",
			map[string]int64{"runs": 2, "empty": 2, "missing": 2}},
		"delay ends with the read, and finish delay with the last task": {"triggers: [{kind: event}]\ntasks: [{name: r, duration: 1h}, {name: s, after: r, duration: 2h}]",
			map[string]int64{"delay_seconds": 22 * hour, "finish_delay_seconds": 26 * hour}},
		"a failure blocks what comes after it": {"triggers: [{kind: event}]\ntasks: [{name: r}, {name: s, after: r, fail: 1, retries: 2}, {name: t, after: s}]",
			map[string]int64{"failed": 2, "blocked": 2, "unfinished": 2, "missing": 0}},
		"one slot makes the second day wait": {"triggers: [{kind: event}]\ntasks: [{name: r, duration: 30h}]\nslots: 1",
			map[string]int64{"delay_seconds": (40 + 46) * hour, "delay_periods": 2}},
		"a queue runs every fire": {"triggers: [{kind: event}]\nsources: [{draw: {chunks: 3, spacing: 1m}}]\ntasks: [{name: r, duration: 1h}]\noverlap: queue",
			map[string]int64{"runs": 6, "partial": 2, "redundant": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			text := base + c.text
			if strings.Contains(c.text, "sources:") {
				calendar, _, _ := strings.Cut(base, "sources:")
				text = calendar + c.text
			}
			got := tallyOf(simulateWith(t, saveScenario(t, text), scenarios.Options{}))
			for count, want := range c.want {
				expect(t, count, got[count], want)
			}
		})
	}
}
