package live

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// Turn is one instant of a pipeline. It first takes in facts, and is then played.
type Turn struct {
	p     *Pipeline
	Entry Entry
	// Events lists all that has happened in it, in order. Decisions lists what the orchestrator has decided.
	Events    []event.Event
	Decisions []*decision.Decision
	// Started lists the attempts that it has started.
	Started []*openAttempt
	// Expired has the labels of the periods with attempts that it has forgotten.
	Expired []string

	// present holds the events that are still to happen, by phase.
	present [event.Phases][]event.Event
	// decide is the orchestrator, or its recorded answers.
	decide event.Step
	// reviewsAll is set if any period's alerts may have changed, and not only those of the events.
	reviewsAll bool
}

func (p *Pipeline) newTurn(at calendar.Time) *Turn {
	p.At = at
	t := &Turn{p: p, Entry: Entry{At: at}}
	t.decide = t.askOrchestrator
	return t
}

// Definition returns the one under which the turn was taken.
func (t *Turn) Definition() *Definition { return t.p.definition }

// Names returns those of the sources and the tasks that its events count.
func (t *Turn) Names() (sources, tasks []string) {
	return t.p.names.sources.names, t.p.names.tasks.names
}

// ConcernsWorkers reports whether a worker may now have something to start or to stop.
func (t *Turn) ConcernsWorkers() bool {
	isNews := func(f Fact) bool { return f.Kind == Cancelled || f.Kind == Started }
	isEdit := len(t.Events) > 0 && t.Events[0].Kind == event.Edited
	return len(t.Started) > 0 || isEdit || slices.ContainsFunc(t.Entry.Facts, isNews)
}

// isEmpty reports whether the turn has left nothing to record.
func (t *Turn) isEmpty() bool {
	return len(t.Events)+len(t.Entry.Facts)+len(t.Entry.Alerts) == 0
}

func (t *Turn) schedule(e event.Event) {
	phase := e.Kind.Traits().Phase
	t.present[phase] = append(t.present[phase], e)
}

// play lets all happen that follows from the turn's facts and timers, and raises the alerts.
func (t *Turn) play() error {
	if err := t.playEvents(); err != nil {
		return err
	}
	return t.review()
}

// playEvents moves in rounds, exactly as the virtual clock does within one instant.
func (t *Turn) playEvents() error {
	t.ringTimers()
	t.orderEnds()

	for {
		phase := slices.IndexFunc(t.present[:], func(round []event.Event) bool { return len(round) > 0 })
		if phase < 0 {
			return nil
		}
		round := t.present[phase]
		t.present[phase] = nil

		for i := range round {
			t.p.LastID++
			round[i].ID = t.p.LastID
			round[i].At = t.Entry.At
			if err := t.deliver(&round[i]); err != nil {
				return err
			}
		}
		t.Events = append(t.Events, round...)
	}
}

func (t *Turn) ringTimers() {
	if t.p.isDown() {
		return
	}

	isDue := func(e event.Event) bool { return e.At <= t.Entry.At }
	for _, timer := range t.p.timers {
		if isDue(timer) {
			t.schedule(timer)
		}
	}
	t.p.timers = slices.DeleteFunc(t.p.timers, isDue)
}

// orderEnds puts the attempts that end at this instant in the order of their starts, which a rehearsal has them in.
func (t *Turn) orderEnds() {
	slices.SortFunc(t.present[event.Done.Traits().Phase], func(a, b event.Event) int {
		return int(int64(a.Body.(*event.Write).Began - b.Body.(*event.Write).Began))
	})
}

func (t *Turn) deliver(e *event.Event) error {
	p := t.p
	to := e.Kind.Traits().To

	if _, isArrival := e.Body.(*event.Chunk); isArrival || e.Kind == event.Expired {
		if _, err := p.producer.Step(e, nil); err != nil {
			return err
		}
	}
	if to&event.Orchestrator != 0 {
		answers, err := t.decide(e, nil)
		if err != nil {
			return err
		}
		t.takeAnswers(answers)
	}
	if to&event.Sink != 0 {
		answers, err := p.sink.Step(e, nil)
		if err != nil {
			return err
		}
		for _, answer := range answers {
			t.schedule(answer)
		}
	}

	switch e.Kind {
	case event.Task:
		return t.startAttempt(e)
	case event.Expired:
		for period := range p.Attempts {
			if period < e.Period {
				t.Expired = append(t.Expired, p.names.label(period))
			}
		}
		p.expire(e.Period)
	}
	return nil
}

// askOrchestrator records the answers.
func (t *Turn) askOrchestrator(e *event.Event, out []event.Event) ([]event.Event, error) {
	out, err := t.p.orchestrator(e, out)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.p.definition.Name, err)
	}

	for i := range out {
		answer := t.p.names.write(&out[i], e.At)
		answer.To = e.ID
		t.Entry.Answers = append(t.Entry.Answers, answer)
	}
	return out, nil
}

// takeAnswers holds back, while the pipeline is down, all that the orchestrator sends to itself.
func (t *Turn) takeAnswers(answers []event.Event) {
	for _, e := range answers {
		isTimer := e.Kind.Traits().To == event.Orchestrator
		switch {
		case e.Kind == event.Decided:
			t.takeDecision(e.Body.(*decision.Decision))
		case isTimer && (e.At > t.Entry.At || t.p.isDown()):
			e.At = max(e.At, t.Entry.At)
			t.p.timers = append(t.p.timers, e)
		default:
			t.schedule(e)
		}
	}
}

func (t *Turn) takeDecision(d *decision.Decision) {
	t.Decisions = append(t.Decisions, d)
	if d.Verb != decision.Cancel {
		return
	}

	for _, open := range t.p.Open {
		open.IsCancelled = open.IsCancelled || open.Period == d.Period
	}
}
