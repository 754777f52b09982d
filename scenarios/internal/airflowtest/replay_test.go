package airflowtest

// This file runs a DAG on the virtual clock.

import (
	"slices"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
)

// world is the part of a scenario that is not Airflow's to decide.
type world struct {
	Pools map[string]int `yaml:"pools"`
	Tasks []worldTask    `yaml:"tasks"`
}

type worldTask struct {
	Name     string        `yaml:"name"`
	Duration time.Duration `yaml:"duration"`
	// Fail is 0 or 1.
	Fail     int `yaml:"fail"`
	WaitsFor *struct {
		Source  string        `yaml:"source"`
		Timeout time.Duration `yaml:"timeout"`
	} `yaml:"waits_for"`
}

// attempt is one that waits at its gate.
type attempt struct {
	gate     string
	endsAt   time.Duration
	succeeds bool
}

// replay is one DAG on its way through virtual time.
type replay struct {
	t        *testing.T
	airflow  *airflow
	pipeline *pipeline
	world    world

	now time.Duration
	// coming holds the arrivals that are still to be made known, in order.
	coming  []arrival
	waiting []attempt

	// runs is what the database held last. spans has the place in the account of each run that has been seen to start,
	// and states the last state that was noted of each attempt, by its gate.
	runs    []*dagRun
	spans   map[runKey]int
	states  map[string]string
	account account
}

// runKey tells the runs apart. One that has been cleared counts as a new one.
type runKey struct {
	id      string
	cleared int
}

func (a *airflow) replay(t *testing.T, p *pipeline) *account {
	t.Helper()
	r := &replay{t: t, airflow: a, pipeline: p, spans: map[runKey]int{}, states: map[string]string{}}
	must(t, yaml.Unmarshal([]byte(p.scenario), &r.world))
	if p.onArrival != nil {
		r.coming = slices.DeleteFunc(slices.Clone(p.arrivals), func(a arrival) bool { return a.after < 0 })
	}

	for pool := range r.world.Pools {
		a.addPool(t, pool)
	}
	a.setPaused(t, p.dag, false)
	r.observe()
	r.lendPools()

	for r.advance() {
		r.deliverArrivals()
		r.endAttempts()
		r.observe()
		r.lendPools()
	}

	// A run that waits for ever would slow each loop of the scheduler.
	a.setPaused(t, p.dag, true)
	return &r.account
}

// advance moves the clock to the next arrival or end of an attempt, and reports whether there is one.
func (r *replay) advance() bool {
	r.now = never
	if len(r.coming) > 0 {
		r.now = r.coming[0].after
	}
	for _, waiting := range r.waiting {
		r.now = min(r.now, waiting.endsAt)
	}
	return r.now != never
}

func (r *replay) deliverArrivals() {
	for len(r.coming) > 0 && r.coming[0].after == r.now {
		r.pipeline.onArrival(r, r.coming[0])
		r.coming = r.coming[1:]
	}
}

func (r *replay) sendEvent(a arrival) {
	r.airflow.sendEvent(r.t, r.pipeline.dag+"."+a.source, a.period())
}

func (r *replay) clearRun(a arrival) {
	for _, run := range r.runs {
		if run.lastPeriod() == a.period() {
			r.airflow.clearRun(r.t, r.pipeline.dag, run)
		}
	}
}

func (r *replay) endAttempts() {
	var later []attempt
	for _, waiting := range r.waiting {
		if waiting.endsAt == r.now {
			r.airflow.openGate(r.t, waiting.gate, waiting.succeeds)
		} else {
			later = append(later, waiting)
		}
	}
	r.waiting = later
}

// lendPools gives the pools their slots for this instant. Until then they have none, since the scheduler may otherwise
// give away a task's slot in the moment before it has noticed which tasks that one has made ready.
func (r *replay) lendPools() {
	if len(r.world.Pools) == 0 {
		return
	}

	for pool, slots := range r.world.Pools {
		r.airflow.resizePool(r.t, pool, slots)
	}
	r.observe()
	for pool := range r.world.Pools {
		r.airflow.resizePool(r.t, pool, 0)
	}
}

// observe dates all that Airflow does next at the present instant.
func (r *replay) observe() {
	r.runs = r.airflow.settle(r.t, r.pipeline.dag)
	for _, run := range r.runs {
		if run.state == "queued" {
			continue
		}

		r.noteRun(run)
		for _, task := range run.tasks {
			r.noteTask(run, task)
		}
	}
}

func (r *replay) noteRun(run *dagRun) {
	key := runKey{id: run.id, cleared: run.cleared}
	if _, isKnown := r.spans[key]; !isKnown {
		r.spans[key] = len(r.account.runs)
		r.account.runs = append(r.account.runs, runSpan{periods: run.periods(), from: r.now, to: never})
	}

	if run.hasEnded() {
		span := &r.account.runs[r.spans[key]]
		span.to = min(span.to, r.now)
	}
}

func (r *replay) noteTask(run *dagRun, task taskInstance) {
	if task.state == "" || task.state == "scheduled" || task.state == r.states[task.gate] {
		return
	}
	r.states[task.gate] = task.state

	noted := change{at: r.now, period: run.lastPeriod(), task: task.name, state: task.state}
	r.account.changes = append(r.account.changes, noted)
	if task.state == "running" {
		r.waiting = append(r.waiting, r.attemptOf(task, run.lastPeriod()))
	}
}

// attemptOf says when and how an attempt that starts now is to end.
func (r *replay) attemptOf(instance taskInstance, period string) attempt {
	index := slices.IndexFunc(r.world.Tasks, func(task worldTask) bool { return task.Name == instance.name })
	if index < 0 {
		r.t.Fatalf("the scenario lacks the task %s", instance.name)
	}
	task := r.world.Tasks[index]
	if task.WaitsFor == nil {
		return attempt{gate: instance.gate, endsAt: r.now + task.Duration, succeeds: task.Fail == 0}
	}

	timeout := r.now + task.WaitsFor.Timeout
	for _, a := range r.pipeline.arrivals {
		if a.source == task.WaitsFor.Source && a.period() == period && a.after <= timeout {
			return attempt{gate: instance.gate, endsAt: max(r.now, a.after), succeeds: true}
		}
	}
	return attempt{gate: instance.gate, endsAt: timeout}
}
