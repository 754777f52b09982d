package orchestrator

// This file decides when a sensor has waited long enough.
//
// A sensor waits inside the orchestrator, on what the listings show. Like a poll, it sets a timer only for a look that
// will find the source ready. When its wait is over, a worker makes its attempt as for any other task.

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// sensor is an attempt that waits for a source, in each period of its run.
type sensor struct {
	Job     job
	Periods []int
	// Since is when the attempt started. PokeAt and GiveUpAt are Never while no such time is set.
	Since    event.Time
	PokeAt   event.Time
	GiveUpAt event.Time
}

func (o *orchestrator) startSensor(j *job) {
	settings := o.plan.Tasks[j.Task].WaitsFor
	waiting := o.state.Sensors[o.state.jobKey(j.Task, j.Period, j.Attempt.Job)]

	lacking, isWaiting := o.state.lackOf(waiting)
	if !isWaiting {
		o.endSensor(waiting, nil)
		return
	}

	d := o.aboutSensor(decision.Sense, waiting)
	d.Reason = &lacking
	d.Until = calendar.Never
	if settings.Timeout != nil {
		d.Until = o.now().Add(o.plan.GiveUpAfter(*settings.Timeout, settings.Poll))
		o.emitAt(d.Until, event.Poke, j.Period, j.Task, new(j.Attempt))
	}
	o.decide(d)
}

func (*orchestrator) aboutSensor(verb decision.Verb, s *sensor) *decision.Decision {
	return &decision.Decision{
		Verb:    verb,
		Period:  s.Job.Period,
		Task:    s.Job.Task,
		Attempt: decision.Attempt(s.Job.Attempt),
	}
}

// tellSensors sets the next look of each sensor that a change has made ready.
func (o *orchestrator) tellSensors(change Change) {
	if change.Via != Listings || len(o.state.Sensors) == 0 {
		return
	}

	// A watermark that has moved has passed some periods before the changed one.
	first := change.Period
	if o.state.Listed.Watermarks[change.Source] > change.Watermark {
		first = change.Watermark
	}

	for period := first; period <= change.Period; period++ {
		for _, key := range o.state.SensorsOf[period] {
			o.pokeIfReady(o.state.Sensors[key], change.Source)
		}
	}
}

func (o *orchestrator) pokeIfReady(s *sensor, changedSource int) {
	settings := o.plan.Tasks[s.Job.Task].WaitsFor
	if settings.Index != changedSource || s.PokeAt != calendar.Never {
		return
	}
	if _, isWaiting := o.state.lackOf(s); isWaiting {
		return
	}

	d := o.aboutSensor(decision.Poke, s)
	d.Until = o.now()
	if settings.Poll > 0 {
		d.Until = calendar.Series{Origin: s.Since, Every: settings.Poll}.AtOrAfter(o.now())
	}
	o.decide(d)
	o.emitAt(d.Until, event.Poke, s.Job.Period, s.Job.Task, new(s.Job.Attempt))
}

// handlePoke is a look or the time-out. If both fall on one instant, the look comes first.
func (o *orchestrator) handlePoke(task, period int, attempt *event.Attempt) {
	s := o.state.Sensors[o.state.jobKey(task, period, attempt.Job)]
	if s == nil || s.Job.Attempt != *attempt {
		return
	}

	lacking, isWaiting := o.state.lackOf(s)
	switch {
	case s.PokeAt <= o.now() && !isWaiting:
		o.endSensor(s, nil)
	case s.GiveUpAt <= o.now():
		o.endSensor(s, &lacking)
	case s.PokeAt <= o.now():
		// A rewrite has taken away what had made the period ready.
		d := o.aboutSensor(decision.Sense, s)
		d.Reason = &lacking
		d.Until = s.GiveUpAt
		o.decide(d)
	}
}

// endSensor ends a wait. lacking is nil if the source is ready.
func (o *orchestrator) endSensor(s *sensor, lacking *decision.Reason) {
	d := o.aboutSensor(decision.EndSense, s)
	d.Reason = lacking
	o.decide(d)

	body := o.handToWorker(&s.Job)
	body.TimedOut = lacking != nil
}

// lackOf says what the first of a sensor's periods lacks that is not ready.
func (s *state) lackOf(waiting *sensor) (reason decision.Reason, isWaiting bool) {
	settings := s.plan.Tasks[waiting.Job.Task].WaitsFor
	declares := s.plan.Sources[settings.Index].Declares()
	reason.Code = decision.CodeOf(settings.Until)

	for _, period := range waiting.Periods {
		have := s.progress(Listings, period, settings.Index)
		if !settings.Until.IsMet(have, declares) {
			reason.Lacks = decision.Lacking(settings.Until, settings.Index, have)
			return reason, true
		}
	}
	return reason, false
}

// addSensor begins the wait of an attempt that has just started.
func (s *state) addSensor(j *job, now event.Time) {
	key := s.jobKey(j.Task, j.Period, j.Attempt.Job)
	periods := slices.Collect(byperiod.Each(s.earlierOf(j.Attempt.Run), j.Period))

	put(&s.Sensors, key, &sensor{
		Job:      *j,
		Periods:  periods,
		Since:    now,
		PokeAt:   calendar.Never,
		GiveUpAt: calendar.Never,
	})
	for _, period := range periods {
		put(&s.SensorsOf, period, append(s.SensorsOf[period], key))
	}
}

func (s *state) applyToSensor(d *decision.Decision) {
	key := s.jobKey(d.Task, d.Period, d.Job)
	waiting := s.Sensors[key]

	switch d.Verb {
	case decision.Sense:
		waiting.PokeAt = calendar.Never
		waiting.GiveUpAt = d.Until
	case decision.Poke:
		waiting.PokeAt = d.Until
	default:
		s.Counts.Looks += s.looksOf(waiting, d.At)
		s.removeSensor(key)
		s.takeSources(&waiting.Job)
	}
}

func (s *state) removeSensor(key jobKey) {
	for _, period := range s.Sensors[key].Periods {
		s.SensorsOf[period] = slices.DeleteFunc(s.SensorsOf[period], func(other jobKey) bool { return other == key })
		if len(s.SensorsOf[period]) == 0 {
			delete(s.SensorsOf, period)
		}
	}
	delete(s.Sensors, key)
}

// looksOf counts the looks that a sensor which polls has made by an instant.
func (s *state) looksOf(waiting *sensor, now event.Time) int64 {
	poll := s.plan.Tasks[waiting.Job.Task].WaitsFor.Poll
	if poll == 0 {
		return 0
	}
	return s.plan.CountLooks(calendar.Series{Origin: waiting.Since, Every: poll}, waiting.Since, now)
}

// sensorWaitsFor says what the first waiting sensor of a period lacks, or returns "".
func (s *state) sensorWaitsFor(period int) string {
	keys := s.SensorsOf[period]
	if len(keys) == 0 {
		return ""
	}

	waiting := s.Sensors[keys[0]]
	lacking, _ := s.lackOf(waiting)
	return s.plan.Tasks[waiting.Job.Task].Name + " still waits: " + decision.DescribeReason(s.plan, &lacking)
}
