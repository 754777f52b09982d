package sink

// This file finds the critical paths, and describes the times of the tasks.
//
// A job's critical path leads back through the input whose end made it ready. A period's is that of the task with the
// least slack or, if no task has a deadline, of the task that ended last. A migration's is that of its new batch.

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// path is the critical path to one task of a period.
type path struct {
	// first is the path's first task.
	first int
	// id is the same for the same tasks.
	id random.Stream
	// afterEarlierPeriod is set if the first task was made ready by one of an earlier period.
	afterEarlierPeriod bool
	// waitsInVain is set if the task never ran, because one of an earlier period never finished.
	waitsInVain bool
	// awaited is the source that landed last of those that the path's sensors wait for, or -1.
	awaited int
	// failed is the first task to have failed of all that lead to this one, on the path or not, or noTask.
	failed int
}

// taskBefore returns the input of the same period whose end made a task ready, or noTask. In that case it also reports
// whether one of an earlier period did.
func (s *Sink) taskBefore(period, task int) (before int, afterEarlierPeriod bool) {
	job := s.state.Jobs.At(period, task)

	for _, need := range s.plan.Tasks[task].Needs {
		if !job.Ran || !s.state.Kept.Has(period-need.Lag) {
			continue
		}

		input := s.state.Jobs.At(period-need.Lag, need.Task)
		switch {
		case !input.endedAt(job.ReadyAt):
		case need.Lag == 0:
			return need.Task, false
		default:
			afterEarlierPeriod = true
		}
	}
	return noTask, afterEarlierPeriod
}

// findPaths fills in the path to each task of a period.
func (s *Sink) findPaths(period int, paths []path) {
	for _, task := range s.plan.Order {
		before, afterEarlierPeriod := s.taskBefore(period, task)
		found := path{first: task, afterEarlierPeriod: afterEarlierPeriod, awaited: -1}
		if before != noTask {
			found = paths[before]
		}

		found.id = found.id.Split(int64(task))
		if sensor := s.plan.Tasks[task].WaitsFor; sensor != nil {
			found.awaited = s.laterSource(period, found.awaited, sensor.Index)
		}
		found.failed = s.firstFailure(period, task, paths)
		found.waitsInVain = s.waitsInVain(period, task, paths)
		paths[task] = found
	}
}

// firstFailure takes paths that are filled in for the task's inputs.
func (s *Sink) firstFailure(period, task int, paths []path) int {
	for _, need := range s.plan.Tasks[task].Needs {
		if need.Lag == 0 && paths[need.Task].failed != noTask {
			return paths[need.Task].failed
		}
	}

	if s.state.Jobs.At(period, task).Failed {
		return task
	}
	return noTask
}

// waitsInVain takes paths that are filled in for the task's inputs.
func (s *Sink) waitsInVain(period, task int, paths []path) bool {
	if s.state.Jobs.At(period, task).Ran || s.state.Periods.At(period, 0).Started == 0 {
		return false
	}

	return slices.ContainsFunc(s.plan.Tasks[task].Needs, func(need plan.Edge) bool {
		if need.Lag == 0 {
			return paths[need.Task].waitsInVain
		}
		return s.state.Kept.Has(period-need.Lag) && !s.state.output(period-need.Lag, need.Task).hasEnded()
	})
}

// chainTo lists the tasks of the critical path to a task, from its first. The chain to noTask is empty.
func (s *Sink) chainTo(period, task int) []int {
	var chain []int
	for task != noTask {
		chain = append(chain, task)
		task, _ = s.taskBefore(period, task)
	}

	slices.Reverse(chain)
	return chain
}

// laterSource returns the one of two sources whose last chunk landed later. -1 is no source.
func (s *Sink) laterSource(period, a, b int) int {
	if s.state.load(period, b).Chunks == 0 {
		return a
	}
	if a >= 0 && s.state.load(period, a).LandedAt >= s.state.load(period, b).LandedAt {
		return a
	}
	return b
}

// lastTask returns the end of a period's critical path, or noTask if the period had no job.
func (s *Sink) lastTask(period int) int {
	jobs := s.state.Jobs.Row(period)
	if task := s.tightestDeadline(period); task != noTask && jobs[task].Ran {
		return task
	}

	last := noTask
	for _, task := range s.plan.Order {
		if jobs[task].Ran && s.plan.Tasks[task].IsGoal {
			return task
		}
		if jobs[task].Ran && (last == noTask || jobs[task].FinishedAt >= jobs[last].FinishedAt) {
			last = task
		}
	}
	return last
}

// describeTimes adds the tasks, the deadlines and the two charts to a result that has its periods.
func (s *Sink) describeTimes(result *Result) {
	var withData []int
	for i := range result.Periods {
		if result.Periods[i].State != Absent {
			withData = append(withData, s.state.Kept.First+i)
		}
	}

	paths := make([]path, len(s.plan.Tasks))
	critical := make([]int, len(s.plan.Tasks))
	outcomes := make([][]deadlineOutcome, len(s.deadlines))

	for _, period := range withData {
		for _, task := range s.chainTo(period, s.lastTask(period)) {
			critical[task]++
		}

		if len(s.deadlines) > 0 {
			s.findPaths(period, paths)
		}
		for i, task := range s.deadlines {
			if s.canJudge(period, task) {
				outcomes[i] = append(outcomes[i], s.outcomeOf(period, task, paths))
			}
		}
	}

	for task := range s.plan.Tasks {
		times := s.describeTask(task, withData)
		times.CriticalShare = float64(critical[task]) / float64(max(len(withData), 1))
		result.Tasks = append(result.Tasks, times)
	}
	for i, task := range s.deadlines {
		result.Deadlines = append(result.Deadlines, s.describeDeadline(task, outcomes[i]))
	}
	result.Typical, result.Worst = s.pickCharts(withData)
}

func (s *Sink) describeTask(task int, periods []int) TaskTimes {
	waits := make([]calendar.Span, 0, len(periods))
	durations := make([]calendar.Span, 0, len(periods))
	finishes := make([]calendar.Span, 0, len(periods))

	for _, period := range periods {
		job := s.state.Jobs.At(period, task)
		if !job.Ran {
			continue
		}

		waits = append(waits, job.StartedAt.Sub(job.ReadyAt))
		durations = append(durations, job.FinishedAt.Sub(job.StartedAt))
		if !job.Failed {
			finishes = append(finishes, job.FinishedAt.Sub(s.plan.Calendar.Due(period)))
		}
	}

	return TaskTimes{
		Name:     s.plan.Tasks[task].Name,
		Periods:  len(waits),
		Finished: len(finishes),
		Wait:     percentilesOf(waits),
		Duration: percentilesOf(durations),
		Finish:   percentilesOf(finishes),
	}
}

// percentilesOf sorts its spans.
func percentilesOf(spans []calendar.Span) Percentiles {
	if len(spans) == 0 {
		return Percentiles{}
	}

	slices.Sort(spans)
	return Percentiles{
		P50: seconds(spans[rank(50, len(spans))]),
		P95: seconds(spans[rank(95, len(spans))]),
		Max: seconds(spans[len(spans)-1]),
	}
}

// rank returns the place of a percentile in a sorted list that is not empty.
func rank(percent, count int) int { return (percent*count+99)/100 - 1 }

func seconds(span calendar.Span) float64 { return float64(span) / float64(calendar.Second) }

// pickCharts draws the median and the worst of the periods that had a job, by their least slack or, if no task has a
// deadline, by how long after its due time the last task ended.
func (s *Sink) pickCharts(periods []int) (typical, worst *Gantt) {
	type ranked struct {
		period int
		spare  calendar.Span
	}

	var all []ranked
	for _, period := range periods {
		last := s.lastTask(period)
		if last == noTask {
			continue
		}

		spare := s.plan.Calendar.Due(period).Sub(s.state.Jobs.At(period, last).FinishedAt)
		if len(s.deadlines) > 0 {
			spare = s.slack(period, s.tightestDeadline(period))
		}
		all = append(all, ranked{period: period, spare: spare})
	}
	if len(all) == 0 {
		return nil, nil
	}

	slices.SortFunc(all, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.spare, a.spare), b.period-a.period) })
	return s.chart(all[rank(50, len(all))].period), s.chart(all[len(all)-1].period)
}

func (s *Sink) chart(period int) *Gantt {
	isCritical := make([]bool, len(s.plan.Tasks))
	for _, task := range s.chainTo(period, s.lastTask(period)) {
		isCritical[task] = true
	}

	chart := &Gantt{
		Period:   s.plan.Calendar.Label(period),
		DueAt:    s.plan.Calendar.Due(period),
		LandedAt: s.state.Timelines.At(period, 0).LandedAt,
	}
	for _, task := range s.plan.Order {
		bar := s.bar(period, task)
		bar.Critical = isCritical[task]
		if bar.ReadyAt != calendar.Never || bar.DeadlineAt != calendar.Never {
			chart.Bars = append(chart.Bars, bar)
		}
	}
	return chart
}

func (s *Sink) bar(period, task int) Bar {
	settings := &s.plan.Tasks[task]
	bar := Bar{
		Task:       settings.Name,
		ReadyAt:    calendar.Never,
		StartedAt:  calendar.Never,
		FinishedAt: calendar.Never,
		DeadlineAt: calendar.Never,
		IsSensor:   settings.WaitsFor != nil,
	}

	if job := s.state.Jobs.At(period, task); job.Ran {
		bar.ReadyAt = job.ReadyAt
		bar.StartedAt = job.StartedAt
		bar.FinishedAt = job.FinishedAt
		bar.Failed = job.Failed
		bar.OnWholeLoad = s.wholeFinish(period, task) != calendar.Never
	}
	if settings.Deadline != "" {
		bar.DeadlineAt = s.deadlineAt(period, task)
		bar.Late = s.canJudge(period, task) && s.slack(period, task) < 0
	}
	return bar
}
