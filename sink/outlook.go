package sink

// This file says how one period stands, at a cost that does not grow with the others.

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
)

// outlookOf takes a period that has not been reached for one that is absent.
func (s *Sink) outlookOf(e *event.Event) *event.Outlook {
	if !s.state.Kept.Has(e.Period) {
		return &event.Outlook{State: string(Absent)}
	}

	outlook := &event.Outlook{State: string(s.judge(e.Period, s.routes.all).state)}
	for _, task := range s.deadlines {
		if s.hasDeadline(e.Period, task) && s.slack(e.Period, task) == neverMet {
			outlook.Behind = append(outlook.Behind, task)
		}
	}

	if _, isByTask := e.Body.(*event.ByTask); isByTask {
		outlook.Tasks = make([]event.TaskOutlook, len(s.plan.Tasks))
		for task := range outlook.Tasks {
			outlook.Tasks[task] = s.outlookOfTask(e.Period, task, e.At)
		}
	}
	return outlook
}

func (s *Sink) outlookOfTask(period, task int, now event.Time) event.TaskOutlook {
	o := s.state.output(period, task)
	isOld := func(r route) bool {
		return s.state.holding(period, r.number).Fresh < s.state.load(period, r.source).Versions
	}

	outlook := event.TaskOutlook{
		HasData:   s.loadID(period, task) > 1,
		HasOutput: o.Committed,
		IsWhole:   o.FinishedOn == s.loadID(period, task),
		IsStale:   slices.ContainsFunc(s.routes.ofTask(task), isOld),
		IsSkipped: o.Skipped,
		IsPrior:   o.Prior,
	}
	if s.plan.Tasks[task].Deadline != "" && s.hasDeadline(period, task) && outlook.HasData {
		outlook.IsLate = s.deadlineAt(period, task) < now && s.slack(period, task) < 0
	}
	return outlook
}
