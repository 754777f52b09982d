package orchestrator

// This file changes the state by what has happened. Nothing in it is a choice.

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// news is what one event changed, as far as the code that decides needs to be told.
type news struct {
	// changes is what an arrival changed, in each way of knowing that it reached.
	changes []Change
	// periodsToCheck is those whose check has come. checkWasMoved is set if the timer rang for a check that has not.
	periodsToCheck []int
	checkWasMoved  bool
	// unblocked is the tasks of runs whose last input a write has brought.
	unblocked []runTask
}

// learn takes in an event. The result is valid until the next call.
func (s *state) learn(e *event.Event) *news {
	s.learned.changes = s.learned.changes[:0]
	s.learned.periodsToCheck = s.learned.periodsToCheck[:0]
	s.learned.checkWasMoved = false
	s.learned.unblocked = s.learned.unblocked[:0]

	switch e.Kind {
	case event.Start:
		for i := range s.Triggers {
			s.Triggers[i].EarliestSweep = e.At
		}
	case event.Notified, event.Marked, event.Landed:
		s.learnArrival(e, e.Body.(*event.Chunk))
	case event.Heartbeat:
		s.learnHeartbeat(e)
	case event.Drained:
		s.Horizon.OpenSources--
	case event.Timer:
		s.learnTimer(e, e.Body.(*event.Decision))
	case event.Sweep:
		s.learnSweep(e, e.Body.(*event.Decision))
	case event.Fired:
		for period := range byperiod.Each(e.Body.(*event.Decision).Earlier.Items(), e.Period) {
			s.reach(period)
		}
	case event.TaskDue, event.Ordered:
		s.reach(e.Period)
	case event.Retry:
		s.learnRetry(e, e.Body.(*event.Attempt))
	case event.Dispatch, event.Allot:
		s.Dispatching = false
	case event.Committed:
		s.learnCommit(e, e.Body.(*event.Commit))
	}
	return &s.learned
}

// learnArrival takes in a notification, what a listing has found, or both at once.
func (s *state) learnArrival(e *event.Event, chunk *event.Chunk) {
	s.reach(e.Period)
	if !s.Kept.Has(e.Period) {
		return
	}
	if chunk.Prior {
		s.learnPrior(e, chunk)
		return
	}

	if e.Kind != event.Landed {
		s.learned.changes = append(s.learned.changes, s.learnVia(Notifications, e))
	}
	if chunk.Echo {
		return
	}

	change := s.learnVia(Listings, e)
	if chunk.Number > 0 {
		s.Reads.At(e.Period, int(e.Of)).Landed++
		change.Unread = true
	}
	s.learned.changes = append(s.learned.changes, change)
	s.Horizon.Time = max(s.Horizon.Time, e.At)
}

// learnPrior takes in what was there when the scheduler took over. It counts as read, and is news to no trigger.
func (s *state) learnPrior(e *event.Event, chunk *event.Chunk) {
	s.learnVia(Notifications, e)
	s.learnVia(Listings, e)
	if chunk.Number == 0 {
		return
	}

	read := s.Reads.At(e.Period, int(e.Of))
	read.Landed++
	read.Taken = read.Landed
	read.Committed = read.Landed
	if !s.period(e.Period).Ran {
		s.markPrior(e.Period)
	}
}

func (s *state) learnHeartbeat(e *event.Event) {
	if beat, ok := e.Body.(*event.Beat); ok && beat.Probe {
		return
	}

	s.learned.changes = append(s.learned.changes, s.learnVia(Notifications, e), s.learnVia(Listings, e))
	s.Horizon.Time = max(s.Horizon.Time, e.At)
}

func (s *state) learnTimer(e *event.Event, timer *event.Decision) {
	if !timer.Check || !s.Kept.Has(e.Period) {
		return
	}

	w := s.watch(timer.Trigger, e.Period)
	switch {
	case !w.Checking:
		// The check was moved to an earlier time, and has happened.
	case w.CheckAt > e.At:
		s.learned.checkWasMoved = true
	default:
		w.Checking = false
		s.learned.periodsToCheck = append(s.learned.periodsToCheck, e.Period)
	}
}

func (s *state) learnSweep(e *event.Event, timer *event.Decision) {
	trigger := &s.Triggers[timer.Trigger]
	for _, period := range trigger.ToSweep {
		if s.Kept.Has(period) {
			s.watch(timer.Trigger, period).InSweep = false
			s.learned.periodsToCheck = append(s.learned.periodsToCheck, period)
		}
	}
	slices.Sort(s.learned.periodsToCheck)

	trigger.ToSweep = trigger.ToSweep[:0]
	trigger.EarliestSweep = e.At + 1
}

func (s *state) learnRetry(e *event.Event, attempt *event.Attempt) {
	key := s.jobKey(int(e.Of), e.Period, attempt.Job)
	waiting, isAlive := s.Retrying[key]
	if !isAlive {
		// It has been cancelled meanwhile.
		return
	}

	s.Retrying[key] = retry{jobTimes: waiting.jobTimes}
	s.addReady(&job{Task: int(e.Of), Period: e.Period, Attempt: *attempt, jobTimes: waiting.jobTimes})
}

// learnCommit takes in how an attempt ended. Whether a failed one ends its job is still to be decided.
func (s *state) learnCommit(e *event.Event, commit *event.Commit) {
	task := int(e.Of)
	earlier := s.earlierOf(commit.Run)
	s.holdSlots(task, e.Period, -1)

	for _, output := range commit.Outputs {
		s.learnOutput(e, output, commit)
	}
	for period := range byperiod.Each(earlier, e.Period) {
		s.node(task, period).learnAttempt(e, commit, len(earlier) > 0)
	}

	if commit.Failed {
		startedAt := e.At.Add(-calendar.Span(commit.Spent))
		times := jobTimes{ReadyAt: startedAt.Add(-calendar.Span(commit.Waited)), StartedAt: startedAt}
		put(&s.Retrying, s.jobKey(task, e.Period, commit.Job), retry{jobTimes: times})
		return
	}

	s.endJob(task, e.Period, commit.Attempt)
	s.Positions[task] = position{Highest: commit.Position, BySource: commit.Positions}
	s.learnRead(commit.Saw)
	s.passOn(commit.Run, task, succeeded, commit.Repaired)
}

// learnAttempt notes which inputs an attempt for the node's period has read.
func (n *node) learnAttempt(e *event.Event, commit *event.Commit, coversSeveral bool) {
	if commit.Failed {
		// If the job fails for good, the same inputs are not worth another.
		n.Built = max(n.Built, commit.Began)
		return
	}

	// A slow job that read older inputs takes Built back, and so the task is repeated.
	n.Built = commit.Began
	if coversSeveral {
		n.Together = e.ID
	}
}

// learnOutput takes in one period that a write touched. A write may bring other periods than its job's.
func (s *state) learnOutput(e *event.Event, output event.Output, commit *event.Commit) {
	task := int(e.Of)
	period := int(output.Period)
	s.reach(period)
	if !s.Kept.Has(period) {
		return
	}

	n := s.node(task, period)
	if n.Version != output.Version {
		n.Version = output.Version
		n.Changed = e.ID
	}
	if commit.Failed {
		return
	}

	n.Read = commit.Began
	if !n.Done {
		n.Done = true
		s.period(period).Live = true
		s.releaseWaiters(task, period)
	}
}

// releaseWaiters satisfies the tasks of other runs that wait for a node.
func (s *state) releaseWaiters(task, period int) {
	if len(s.Waiters) == 0 {
		return
	}

	number := s.nodeNumber(task, period)
	for _, waiter := range s.Waiters[number] {
		s.satisfy(waiter)
	}
	delete(s.Waiters, number)
}

func (s *state) learnRead(saw []event.Seen) {
	for _, seen := range saw {
		if s.Kept.Has(int(seen.Period)) {
			read := s.Reads.At(int(seen.Period), int(seen.Source))
			read.Taken = max(read.Taken, seen.To)
			read.Committed = max(read.Committed, seen.To)
		}
	}
}

// satisfy notes that one input of a run's task is there.
func (s *state) satisfy(waiter runTask) {
	if !s.isWaiting(waiter) {
		return
	}

	r := s.Runs.Get(waiter.Run)
	r.Waits[waiter.Task]--
	if r.Waits[waiter.Task] == 0 {
		s.learned.unblocked = append(s.learned.unblocked, waiter)
	}
}

func (s *state) isWaiting(waiter runTask) bool {
	r := s.Runs.Get(waiter.Run)
	return r != nil && r.Waits[waiter.Task] > notWaiting
}

// endJob notes that a job will have no more attempts.
func (s *state) endJob(task, period int, attempt event.Attempt) {
	for covered := range byperiod.Each(s.earlierOf(attempt.Run), period) {
		s.node(task, covered).Busy--
	}
	if len(s.Origins)+len(s.Retrying)+len(s.Solo) > 0 {
		key := s.jobKey(task, period, attempt.Job)
		if s.Solo[key] {
			s.ActiveRuns--
		}
		delete(s.Solo, key)
		delete(s.Origins, key)
		delete(s.Retrying, key)
	}

	if attempt.Run > 0 {
		s.Runs.Get(attempt.Run).Left--
	}
}
