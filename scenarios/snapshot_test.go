package scenarios_test

// At any event, new roles can take over from the saved state of the old ones, and the run goes on just the same.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/scenarios/internal/triggers"
	"github.com/hatbus/hatbus/sink"
)

// relay is a simulation whose roles can be replaced between any two steps.
type relay struct {
	scenario *scenarios.Scenario
	plan     plan.Plan
	roles    *bus.Simulation
	store    *sink.Sink
	// beforeStep, if it is set, is called before each step of the producer, the orchestrator or the sink.
	beforeStep func()
	// journal holds the orchestrator's events and decisions, if the plan keeps one.
	journal []event.Event
}

func newRelay(scenario *scenarios.Scenario, p plan.Plan) *relay {
	r := &relay{scenario: scenario, plan: p}
	r.roles, r.store = scenario.NewRoles(p)
	return r
}

// run plays the simulation to its end, and returns its digest and its result as text.
func (r *relay) run(t rapid.TB) string {
	t.Helper()
	sim := r.simulation()
	sim.Digest = sha256.New()
	if err := bus.InMemory(context.Background(), sim); err != nil {
		t.Fatal(err)
	}

	result, err := json.MarshalIndent(r.store.Result(), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x\n%s", sim.Digest.Sum(nil), result)
}

func (r *relay) simulation() *bus.Simulation {
	forward := func(role func() event.Step) event.Step {
		return func(e *event.Event, out []event.Event) ([]event.Event, error) {
			if r.beforeStep != nil {
				r.beforeStep()
			}
			return role()(e, out)
		}
	}

	sim := *r.roles
	sim.Producer = forward(func() event.Step { return r.roles.Producer })
	sim.Sink = forward(func() event.Step { return r.roles.Sink })
	sim.Orchestrator = triggers.CountLooks(&r.plan, forward(func() event.Step { return r.orchestrate }))
	sim.Source = func(q event.Query) (event.Answer, error) { return r.roles.Source(q) }
	sim.Store = func(q event.Query) (event.Answer, error) { return r.roles.Store(q) }
	return &sim
}

// orchestrate steps the orchestrator, and moves its decisions to the journal by way of JSON.
func (r *relay) orchestrate(cause *event.Event, out []event.Event) ([]event.Event, error) {
	answers, err := r.roles.Orchestrator(cause, nil)
	if r.plan.Journal {
		r.journal = append(r.journal, *cause)
	}

	for _, e := range answers {
		if e.Kind != event.Decided {
			out = append(out, e)
			continue
		}

		text, err := json.Marshal(e.Body)
		if err != nil {
			return out, err
		}
		e.Body = new(decision.Decision)
		if err := json.Unmarshal(text, e.Body); err != nil {
			return out, err
		}
		r.journal = append(r.journal, e)
	}
	return out, err
}

// handOver replaces each role with a new one that has its saved state.
func (r *relay) handOver(t rapid.TB) {
	t.Helper()
	old := r.roles
	r.roles, r.store = r.scenario.NewRoles(r.plan)

	restore(t, r.roles.Producer, save(t, old.Producer))
	restore(t, r.roles.Orchestrator, save(t, old.Orchestrator))
	restore(t, r.roles.Sink, save(t, old.Sink))
}

func save(t rapid.TB, role event.Step) *event.Snapshot {
	t.Helper()
	answers, err := role(&event.Event{Kind: event.Save, Period: -1}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return answers[len(answers)-1].Body.(*event.Snapshot)
}

func restore(t rapid.TB, role event.Step, snapshot *event.Snapshot) {
	t.Helper()
	answers, err := role(&event.Event{Kind: event.Restore, Period: -1, Body: snapshot}, nil)
	if err != nil || len(answers) > 0 {
		t.Fatalf("restoring gave %v and the error %v, want neither", answers, err)
	}
}

// atRandomSteps returns a function that calls do after a drawn number of its own calls, again and again.
func atRandomSteps(t *rapid.T, do func()) func() {
	untilNext := rapid.IntRange(0, 40).Draw(t, "steps before the first")
	gap := rapid.IntRange(1, 60).Draw(t, "steps between")

	return func() {
		if untilNext == 0 {
			do()
			untilNext = gap
		}
		untilNext--
	}
}

// everyOther is a trigger of the program's own with state. It fires on every other notification, an hour later.
type everyOther struct{ Heard int }

func (*everyOther) Start(*orchestrator.Control) {}

func (e *everyOther) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	e.Heard++
	if e.Heard%2 == 0 && c.Look(n.Period).Chunks > 0 {
		c.Wake(c.Now().Add(time.Hour), n.Period)
	}
}

func (*everyOther) Woken(c *orchestrator.Control, period int) { c.Fire(period, "it is its turn") }

func (e *everyOther) Save() ([]byte, error) { return json.Marshal(e) }

func (e *everyOther) Restore(saved []byte) error {
	if saved == nil {
		return nil
	}
	return json.Unmarshal(saved, e)
}

// drawScenario draws a graph over volumes or the water meters, with any method, crashes, and sometimes an expiry.
func drawScenario(t *rapid.T, folder string) (*scenarios.Scenario, plan.Plan) {
	method := rapid.SampledFrom([]string{"period", "full", "incremental", "watermark", "log"}).Draw(t, "method")
	write := rapid.SampledFrom([]string{"merge", "delete-insert", "replace", "append"}).Draw(t, "write")
	with := scenarios.Options{Set: []string{"ingest.method=" + method, "write=" + write}}
	if write == "replace" {
		with.Set[0] = "ingest.method=period"
	}

	if rapid.IntRange(0, 4).Draw(t, "data set") == 0 {
		with.Triggers = []string{anyTrigger.Filter(isNoCron).Draw(t, "trigger")}
		with.Set = append(with.Set, "sources.sayac.meters.subscribers=12", accidentsSetting(drawAccidents(t)...),
			"tasks.al.crash=0.3", "tasks.al.duration={median: 3d, p95: 60d}")
		scenario := load(t, "zaman_pencere", with)
		p := scenario.Plan()
		return scenario, p
	}

	with.Set = append(with.Set, "tasks.t0.crash=0.3")
	path := anyPipeline.Draw(t, "pipeline").save(t, folder)
	if rapid.Bool().Draw(t, "scheduler") {
		path = drawScheduler(t, folder)
	}
	if rapid.IntRange(0, 3).Draw(t, "own trigger") == 0 {
		with.NewTrigger = func() orchestrator.Trigger { return &everyOther{} }
	}
	scenario := load(t, path, with)

	p := scenario.Plan()
	p.Keep = rapid.SampledFrom([]calendar.Span{0, 0, calendar.Hour, 2 * calendar.Day}).Draw(t, "keep")
	return scenario, p
}

// isNoCron keeps a cron of every day, which would run hundreds of times, from a calendar of months.
func isNoCron(trigger string) bool { return !strings.Contains(trigger, "cron") }

func TestRestoredRolesGoOnJustTheSame(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		scenario, p := drawScenario(t, folder)
		want := newRelay(scenario, p).run(t)

		interrupted := newRelay(scenario, p)
		interrupted.beforeStep = atRandomSteps(t, func() { interrupted.handOver(t) })
		expect(t, "digest and result", interrupted.run(t), want)
	})
}

func TestRecordedDecisionsRebuildTheOrchestrator(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		scenario, p := drawScenario(t, folder)
		want := newRelay(scenario, p).run(t)

		// An orchestrator that decided anything anew would decide otherwise under these settings.
		edited := p
		edited.Slots = p.Slots + 1
		edited.Overlap = plan.Drop
		edited.Keep = 0
		edited.Tasks = append([]plan.Task{}, p.Tasks...)
		for i := range edited.Tasks {
			edited.Tasks[i].Retries += 5
		}

		p.Journal = true
		recorded := newRelay(scenario, p)
		snapshot := save(t, recorded.roles.Orchestrator)

		recorded.beforeStep = atRandomSteps(t, func() {
			snapshot.Journal = recorded.journal
			rebuilt, _ := scenario.NewRoles(edited)
			restore(t, rebuilt.Orchestrator, snapshot)

			snapshot = save(t, recorded.roles.Orchestrator)
			recorded.journal = nil
			expect(t, "state", string(save(t, rebuilt.Orchestrator).State), string(snapshot.State))
		})
		expect(t, "digest and result", recorded.run(t), want)
	})
}

func TestATriggerThatIsNotDurableIsRefused(t *testing.T) {
	newTrigger := func() orchestrator.Trigger { return &usualSize{ran: map[int]bool{}} }
	scenario := load(t, "../examples/orders.yaml", scenarios.Options{NewTrigger: newTrigger})

	endless := scenario.Plan()
	endless.Calendar = endless.Calendar.Endless()

	for kind, p := range map[event.Kind]plan.Plan{event.Save: scenario.Plan(), event.Start: endless} {
		roles, _ := scenario.NewRoles(p)
		_, err := roles.Orchestrator(&event.Event{Kind: kind, Period: -1}, nil)
		if err == nil || !strings.Contains(err.Error(), "orchestrator.Durable") {
			t.Errorf("%s gave the error %v, want one that names orchestrator.Durable", kind.Traits().Subject, err)
		}
	}
}

func TestTheStateOfAnotherScenarioIsRefused(t *testing.T) {
	saved, _ := load(t, "olay", scenarios.Options{}).Wire()
	twoSources := scenarios.Options{Set: []string{"sources=[{name: a}, {name: b}]", "tasks=[{name: load}]"}}
	other, _ := load(t, "olay", twoSources).Wire()

	pairs := [][2]event.Step{
		{saved.Producer, other.Producer},
		{saved.Orchestrator, other.Orchestrator},
		{saved.Sink, other.Sink},
	}
	for _, pair := range pairs {
		_, err := pair[1](&event.Event{Kind: event.Restore, Period: -1, Body: save(t, pair[0])}, nil)
		if err == nil {
			t.Error("a role took the state of another scenario")
		}
	}
}
