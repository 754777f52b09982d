package scenarios_test

import (
	"cmp"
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
	// sources, triggers and tasks are items of the scenario's lists, in YAML.
	sources, triggers, tasks []string
	// needs holds, for each task, what it comes after.
	needs          [][]dependency
	slots, days    int
	overlap, write string
	seed           int64
}

// dependency names a task of the same day, or of lag days before.
type dependency struct{ task, lag int }

var anyTrigger = rapid.SampledFrom([]string{
	"{kind: schedule}", "{kind: schedule, offset: 3h, lookback: 2}", `{kind: schedule, cron: "30 2,14 * * *"}`,
	"{kind: event}", "{kind: event, quiet: 2h}",
	"{kind: readiness}", "{kind: readiness, until: marker, refire: true}",
	"{kind: readiness, until: watermark, timeout: 9h}",
	"{kind: readiness, until: {chunks: 3}, poll: 50m, timeout: 1d, on_timeout: run, refire: true}",
	"{kind: sweep, every: 5h}", "{kind: sweep, every: 1d, window: 2d}",
})

var anyPipeline = rapid.Custom(func(t *rapid.T) pipeline {
	p := pipeline{
		triggers: rapid.SliceOfN(anyTrigger, 1, 3).Draw(t, "triggers"),
		slots:    rapid.IntRange(0, 3).Draw(t, "slots"),
		days:     rapid.IntRange(1, 7).Draw(t, "days"),
		overlap:  drawOneOf(t, "overlap", "parallel", "queue", "merge", "drop"),
		write:    drawOneOf(t, "write", "merge", "replace"),
		seed:     rapid.Int64Range(0, 1000).Draw(t, "seed"),
	}

	sources := rapid.IntRange(1, 2).Draw(t, "sources")
	for source := range sources {
		p.sources = append(p.sources, drawSource(t, source))
	}

	tasks := rapid.IntRange(1, 5).Draw(t, "tasks")
	for task := range tasks {
		needs := drawDependencies(t, task, tasks)
		p.needs = append(p.needs, needs)
		p.tasks = append(p.tasks, drawTask(t, task, needs))
	}
	return p
})

func drawSource(t *rapid.T, source int) string {
	lateness := drawOneOf(t, "lateness", "0", "3h", "{median: 2h, p95: 3d}")
	spacing := drawOneOf(t, "spacing", "0", "1h", "{median: 1h, p95: 20h}")
	notifications := drawOneOf(t, "notifications",
		"{}", "{lost: 0.3, duplicate: 0.3}", "{delay: {median: 1m, p95: 5h}}")

	return fmt.Sprintf("{name: s%d, draw: {chunks: {min: 0, max: 4}, lateness: %s, spacing: %s}, notifications: %s}",
		source, lateness, spacing, notifications)
}

func drawDependencies(t *rapid.T, task, tasks int) []dependency {
	var needs []dependency
	for other := range tasks {
		// A lag of 3 or more stands for no edge.
		lag := rapid.IntRange(0, 7).Draw(t, "edge") % 6
		if lag >= 3 {
			continue
		}

		// Within a period only an earlier task will do, which rules out a cycle.
		if lag > 0 || other < task {
			needs = append(needs, dependency{task: other, lag: lag})
		}
	}
	return needs
}

func drawTask(t *rapid.T, task int, needs []dependency) string {
	var after []string
	for _, need := range needs {
		after = append(after, fmt.Sprintf("t%d@-%d", need.task, need.lag))
	}

	duration := drawOneOf(t, "duration", "0", "1h", "{median: 30m, p95: 9h}")
	fail := drawOneOf(t, "fail", "0", "0", "0.3", "1")
	retries := rapid.IntRange(0, 2).Draw(t, "retries")

	return fmt.Sprintf("{name: t%d, after: [%s], duration: %s, fail: %s, retries: %d, retry_delay: 20m}",
		task, strings.Join(after, ", "), duration, fail, retries)
}

const pipelineFile = `seed: %d
calendar: {from: 2026-10-22, to: 2026-10-%d, timezone: Europe/Berlin, due: "+1d 02:30"}
sources:%s
triggers:%s
tasks:%s
slots: %d
overlap: %s
write: %s
`

// save writes the pipeline's file. Its days include a clock change.
func (p pipeline) save(t rapid.TB, folder string) string {
	list := func(items []string) string { return "\n  - " + strings.Join(items, "\n  - ") }
	text := fmt.Sprintf(pipelineFile,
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

// recordAttempts runs a pipeline with tasks that note their own attempts, in the order of their starts.
func recordAttempts(t *rapid.T, p pipeline, folder string) (*scenarios.Result, []attempt) {
	var attempts []attempt
	tasks := map[string]workers.Task{}
	for task := range p.tasks {
		mayFail := strings.Contains(p.tasks[task], "fail: 0.3")
		tasks[fmt.Sprint("t", task)] = func(a workers.Attempt) (time.Duration, bool) {
			// A hash stands in for chance, so that an attempt's outcome depends on nothing but the attempt.
			hash := fnv.New32a()
			_, _ = fmt.Fprint(hash, p.seed, task, a)
			took := time.Duration((hash.Sum32()>>8)%4) * 90 * time.Minute
			fails := mayFail && (hash.Sum32()>>16)%3 == 0

			date, _ := time.Parse(time.DateOnly, a.Period)
			attempts = append(attempts, attempt{
				task:   task,
				day:    date.Day() - 22,
				start:  a.At,
				end:    a.At.Add(took),
				failed: fails,
			})
			return took, fails
		}
	}

	result := simulateWith(t, p.save(t, folder), scenarios.Options{Tasks: tasks})
	return result, attempts
}

func TestRandomGraphsKeepTheirRules(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		result, attempts := recordAttempts(t, p, folder)

		for i, a := range attempts {
			expectDependenciesMet(t, p, a, attempts[:i])
			expectAFreeSlot(t, p, a, attempts[:i])
		}
		if p.overlap != "parallel" {
			expectOneRunAtATime(t, p, result.Runs)
		}

		blocked, unfinished := countUndone(p, result, attempts)
		expect(t, "blocked", result.Tally.Blocked, blocked)
		expect(t, "unfinished", result.Tally.Unfinished, unfinished)
	})
}

func expectDependenciesMet(t *rapid.T, p pipeline, a attempt, earlier []attempt) {
	for _, need := range p.needs[a.task] {
		day := a.day - need.lag
		if day < 0 {
			continue
		}

		isMet := slices.ContainsFunc(earlier, func(b attempt) bool {
			return b.task == need.task && b.day == day && !b.failed && !b.end.After(a.start)
		})
		if !isMet {
			t.Fatalf("%+v starts before task %d of day %d has finished", a, need.task, day)
		}
	}
}

func expectAFreeSlot(t *rapid.T, p pipeline, a attempt, earlier []attempt) {
	running := 1
	for _, b := range earlier {
		if b.end.After(a.start) {
			running++
		}
	}

	if p.slots > 0 && running > p.slots {
		t.Fatalf("%+v is one of %d attempts on %d slots", a, running, p.slots)
	}
}

// expectOneRunAtATime checks that no two runs of a period overlap.
func expectOneRunAtATime(t *rapid.T, p pipeline, runs []sink.Run) {
	last := map[string]sink.Run{}
	for _, run := range runs {
		before, ok := last[run.Period]
		if ok && run.StartedAt < before.FinishedAt {
			t.Fatalf("under overlap: %s, %+v starts during %+v", p.overlap, run, before)
		}
		last[run.Period] = run
	}
}

// countUndone looks at the days that had a run. It counts their tasks that were never tried, and the days on which
// some task never succeeded.
func countUndone(p pipeline, result *scenarios.Result, attempts []attempt) (blocked, unfinished int64) {
	type job struct{ task, day int }
	tried := map[job]bool{}
	succeeded := map[job]bool{}
	for _, a := range attempts {
		tried[job{task: a.task, day: a.day}] = true
		if !a.failed {
			succeeded[job{task: a.task, day: a.day}] = true
		}
	}

	hadRun := map[string]bool{}
	for _, run := range result.Runs {
		hadRun[run.Period] = true
	}

	for day, period := range result.Periods {
		if !hadRun[period.Label] {
			continue
		}

		isFinished := true
		for task := range p.tasks {
			if !tried[job{task: task, day: day}] {
				blocked++
			}
			if !succeeded[job{task: task, day: day}] {
				isFinished = false
			}
		}
		if !isFinished {
			unfinished++
		}
	}
	return blocked, unfinished
}

func TestTasksAndTriggersMoveNoArrival(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		other := anyPipeline.Draw(t, "other")
		other.sources = p.sources
		other.seed = p.seed
		other.days = p.days + 2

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
		p.triggers = append(p.triggers, "{kind: sweep, every: 7h}")
		p.tasks = []string{"{name: load, duration: {median: 1h, p95: 20h}}"}
		p.overlap = "merge"

		tally := simulateWith(t, p.save(t, folder), scenarios.Options{}).Tally
		if tally.Missing != 0 {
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

		last := explained.Story[len(explained.Story)-1].Text
		if !strings.HasPrefix(last, "in the end") {
			t.Fatalf("the story ends with %q", last)
		}
	})
}

// sensor is a poll that makes every look. The built-in one skips a look that can find nothing, and only counts it.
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
		s := sensor{
			every:  time.Duration(rapid.IntRange(1, 30).Draw(t, "every")) * 30 * time.Minute,
			chunks: rapid.IntRange(1, 5).Draw(t, "chunks"),
		}
		p.triggers = []string{fmt.Sprintf("{kind: readiness, until: {chunks: %d}, poll: %s}", s.chunks, s.every)}
		p.tasks = []string{"{name: load}"}
		p.slots = 0
		path := p.save(t, folder)

		stepped := simulateWith(t, path, scenarios.Options{NewTrigger: func() orchestrator.Trigger { return s }})
		expect(t, "tally", simulateWith(t, path, scenarios.Options{}).Tally, stepped.Tally)
	})
}

// These cases are small enough to work out on paper. Each has two days, which are due at their ends. Unless a case has
// sources of its own, a day's one chunk arrives 10 hours after that.
func TestWorkedCases(t *testing.T) {
	const (
		twoDays    = "calendar: {from: 2026-03-01, to: 2026-03-02}\n"
		lateSource = "[{name: a, draw: {lateness: 10h}}]"
		hour       = 3600
	)
	for name, c := range map[string]struct {
		sources, text string
		want          map[string]int64
	}{
		"a sweep looks from each day's start to 3 March, 12:00": {
			text: "triggers: [{kind: sweep, every: 6h}]",
			want: map[string]int64{"runs": 2, "looks": 11 + 7, "delay_seconds": 24 * hour},
		},
		"a window ends the looks, and loses what is older": {
			text: "triggers: [{kind: sweep, every: 6h, window: 11h}]",
			want: map[string]int64{"runs": 0, "looks": 6 + 6, "missing": 2},
		},
		"a sweep leaves alone what a schedule fires at that instant": {
			text: "triggers: [{kind: sweep, every: 12h}, {kind: schedule, offset: 12h}]",
			want: map[string]int64{"runs": 2},
		},
		"a look comes before a time-out at the same instant": {
			text: "triggers: [{kind: readiness, poll: 5h, timeout: 10h}]",
			want: map[string]int64{"runs": 2, "looks": 6},
		},
		"a time-out that runs, and refire": {
			text: "triggers: [{kind: readiness, timeout: 1h, on_timeout: run, refire: true}]",
			want: map[string]int64{"runs": 4, "empty": 2, "missing": 0, "looks": 0},
		},
		"a heartbeat moves the watermark ahead of the data": {
			sources: "[{draw: {lateness: 10h}, heartbeat: 1h}]",
			text:    "triggers: [{kind: readiness, until: watermark}]",
			want:    map[string]int64{"runs": 2, "empty": 2, "missing": 2},
		},
		"delay ends with the read, and finish delay with the last task": {
			text: "triggers: [{kind: event}]\ntasks: [{name: r, duration: 1h}, {name: s, after: r, duration: 2h}]",
			want: map[string]int64{"delay_seconds": 22 * hour, "finish_delay_seconds": 26 * hour},
		},
		"a failure blocks what comes after it": {
			text: "triggers: [{kind: event}]\n" +
				"tasks: [{name: r}, {name: s, after: r, fail: 1, retries: 2}, {name: t, after: s}]",
			want: map[string]int64{"failed": 2, "blocked": 2, "unfinished": 2, "missing": 0},
		},
		"one slot makes the second day wait": {
			text: "triggers: [{kind: event}]\ntasks: [{name: r, duration: 30h}]\nslots: 1",
			want: map[string]int64{"delay_seconds": (40 + 46) * hour, "delay_periods": 2},
		},
		"a queue runs every fire": {
			sources: "[{draw: {chunks: 3, spacing: 1m}}]",
			text:    "triggers: [{kind: event}]\ntasks: [{name: r, duration: 1h}]\noverlap: queue",
			want:    map[string]int64{"runs": 6, "partial": 2, "redundant": 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := twoDays + "sources: " + cmp.Or(c.sources, lateSource) + "\n" + c.text
			got := tallyOf(simulateWith(t, saveScenario(t, text), scenarios.Options{}))

			for count, want := range c.want {
				expect(t, count, got[count], want)
			}
		})
	}
}
