package orchestrator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// summarize names the periods that still wait, and gives the sink the counts that it cannot see.
// It changes nothing, so it may be asked for at any moment.
func (o *orchestrator) summarize() {
	summary := o.state.Counts
	o.state.countPeriods(o.state.Kept.End, &summary)
	for _, waiting := range o.state.Sensors {
		summary.Looks += o.state.looksOf(waiting, o.now())
	}

	for period := o.state.Kept.First; period < o.state.Kept.End && !o.plan.Brief; period++ {
		if what := o.waitsFor(period); what != "" {
			o.emit(event.Waiting, period, 0, &event.Wait{For: what})
		}
	}

	if !o.plan.Brief {
		summary.OutdatedPeriods = o.state.outdatedPeriods(o.state.Kept.End)
		summary.SkippedPeriods = o.state.skippedPeriods()
		summary.QueuedPeriods = o.state.queuedPeriods()
	}
	o.emit(event.Closed, -1, 0, &summary)
}

// outlookOf changes nothing either.
func (o *orchestrator) outlookOf(e *event.Event) *event.Outlook {
	s := &o.state
	period := e.Period
	if !s.Kept.Has(period) {
		return &event.Outlook{}
	}
	outlook := &event.Outlook{WaitsFor: o.waitsFor(period)}

	jobs := -len(s.SensorsOf[period])
	for _, n := range s.Nodes.Row(period) {
		jobs += int(n.Busy)
	}
	isSolo := func(r request) bool { return r.IsSolo && r.Period == period }
	outlook.IsQueued = s.period(period).Queued > 0 || slices.ContainsFunc(s.Admission, isSolo)
	outlook.IsBusy = jobs > 0 || outlook.IsQueued

	isPoked := func(key jobKey) bool { return s.Sensors[key].PokeAt != calendar.Never }
	outlook.IsPlanned = slices.ContainsFunc(s.SensorsOf[period], isPoked)
	for i := range o.controls {
		if o.controls[i].watcher != nil {
			w := s.watch(i, period)
			outlook.InSweep = outlook.InSweep || w.InSweep
			outlook.IsPlanned = outlook.IsPlanned || w.Checking || w.InSweep
		}
	}

	if _, isByTask := e.Body.(*event.ByTask); isByTask {
		outlook.Tasks = s.outlookByTask(period)
	}
	return outlook
}

func (s *state) outlookByTask(period int) []event.TaskOutlook {
	tasks := make([]event.TaskOutlook, len(s.plan.Tasks))
	for task := range tasks {
		n := s.node(task, period)
		tasks[task].HasJob = n.Busy+n.Waiting > 0
		tasks[task].IsOutdated = n.Done && slices.ContainsFunc(s.plan.Tasks[task].Needs, func(need plan.Edge) bool {
			isInput := s.Kept.Has(period-need.Lag) && !s.plan.Tasks[need.Task].IsBareSensor()
			return isInput && n.changedSince(s.node(need.Task, period-need.Lag), n.Read)
		})
	}
	return tasks
}

func (s *state) skippedPeriods() (periods []int) {
	for period := s.Kept.First; period < s.Kept.End; period++ {
		if s.period(period).TickSkipped {
			periods = append(periods, period)
		}
	}
	return periods
}

// queuedPeriods lists those that max_runs holds back. A trigger that waits for room has not said what it will fire,
// so it stands for all the periods after the last that has a run.
func (s *state) queuedPeriods() (periods []int) {
	if s.hasRoom() {
		return nil
	}

	isHeldBack := slices.ContainsFunc(s.Triggers, func(t triggerState) bool { return t.WantsRoom })
	for period := s.Kept.End - 1; period >= s.Kept.First; period-- {
		p := s.period(period)
		isHeldBack = isHeldBack && !p.hasRun()
		if p.Queued > 0 || isHeldBack {
			periods = append(periods, period)
		}
	}

	slices.Reverse(periods)
	return periods
}

// countPeriods adds the kept periods before end to a summary, as they stand now.
func (s *state) countPeriods(end int, summary *event.Summary) {
	summary.Outdated += len(s.outdatedPeriods(end))
	for period := s.Kept.First; period < end; period++ {
		s.countUnfinished(period, summary)
	}
}

// countUnfinished adds a period that ran but lacks an output, and each of its tasks that never had a job.
// A task that was skipped counts for neither.
func (s *state) countUnfinished(period int, summary *event.Summary) {
	if !s.period(period).Ran {
		return
	}

	finished := true
	nodes := s.Nodes.Row(period)
	for task := range nodes {
		n := &nodes[task]
		finished = finished && n.hasEnded()
		if !n.hasEnded() && n.Jobs == 0 {
			summary.Blocked++
		}
	}

	if !finished {
		summary.Unfinished++
	}
}

// waitsFor says what a period is waiting for, or returns "".
func (o *orchestrator) waitsFor(period int) string {
	switch p := o.state.period(period); {
	case p.Live:
		return cmp.Or(o.state.sensorWaitsFor(period), o.blockedBy(period))
	case p.Queued > 0:
		return decision.DescribeReason(o.plan, notStarted)
	case o.state.node(0, period).Prior && !o.state.hasUnread(period):
		return ""
	}

	for i := range o.controls {
		c := &o.controls[i]
		if c.watcher == nil {
			continue
		}
		if reason, waits := c.watcher.WaitsFor(c, period); waits {
			return decision.DescribeReason(o.plan, &reason)
		}
	}
	return ""
}

// blockedBy names a task of a period that never ran or that a run still waits for, and the input that stood
// in its way. An input that failed is the best answer, and one of an earlier period the next best.
func (o *orchestrator) blockedBy(period int) string {
	s := &o.state
	what := ""

	for task, n := range s.Nodes.Row(period) {
		if n.Jobs > 0 && n.Waiting == 0 || n.hasEnded() {
			continue
		}

		for _, need := range o.plan.Tasks[task].Needs {
			input := decision.Node{Task: need.Task, Period: period - need.Lag}
			if !s.Kept.Has(input.Period) {
				continue
			}

			needed := s.node(input.Task, input.Period)
			switch {
			case needed.hasEnded():
			case needed.Busy > 0:
				return o.describeNeed(task, input, "has not finished")
			case needed.Jobs > 0:
				return o.describeNeed(task, input, "failed")
			case what == "" || need.Lag > 0:
				what = o.describeNeed(task, input, "never ran")
			}
		}
	}
	return what
}

func (o *orchestrator) describeNeed(task int, input decision.Node, fate string) string {
	return fmt.Sprintf("%s needs %s, which %s", o.plan.Tasks[task].Name, decision.DescribeNode(o.plan, input), fate)
}
