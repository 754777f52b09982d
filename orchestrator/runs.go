package orchestrator

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// period is the state of one period's runs.
type period struct {
	// live is set once a run has started, or another period's run has brought rows.
	live, ran      bool
	active, queued int32
	lastStart      event.Time
}

// run makes one job of every task. It is active until each has finished, failed or lost what it waited for.
type run struct {
	// Run and end are the bodies of its two events.
	event.Run
	end    event.Run
	period int
	// waits counts, for each task, what it still waits for. It is negative once the task is called off.
	waits []int32
	left  int
}

// fire applies the overlap rule to a trigger's wish.
func (g *graph) fire(index int) {
	p := &g.periods[index]
	var verdict string
	switch overlap := g.o.plan.Overlap; {
	case p.active == 0 || overlap == plan.Parallel:
		g.start(index)
		g.dispatch()
		return
	case overlap == plan.Drop:
		verdict = "it is dropped"
		g.o.leftUnread(index)
	case overlap == plan.Queue:
		verdict = "it joins the queue"
		p.queued++
	case p.lastStart == g.o.now():
		verdict = "it merges into the run that starts at this instant"
	default:
		verdict = "it merges into one more run, after this one"
		p.queued = 1
	}
	if g.o.tells(index) {
		g.o.tell("the period is running, so %s", verdict)
	}
}

func (g *graph) start(index int) {
	p := &g.periods[index]
	p.live = true
	p.ran = true
	p.lastStart = g.o.now()
	p.active++

	r := g.memory.runs.New()
	r.Number = g.runs.Add(r)
	r.end = r.Run
	r.period = index
	r.waits = g.memory.waits.Make(len(g.tasks))
	r.left = len(g.tasks)

	g.o.sources.take(index, g.o.sources.all)
	g.o.emit(event.RunStarted, index, 0, &r.Run)
	if g.o.tells(index) {
		g.o.tell("run %d starts", r.Number)
	}

	for task := range g.tasks {
		g.admit(r, task)
	}
}

// admit counts what a new run's task waits for, and releases it if that is nothing.
func (g *graph) admit(r *run, task int) {
	g.node(task, r.period).waiting++

	for _, need := range g.tasks[task].Needs {
		earlier := r.period - need.Lag
		switch {
		case need.Lag == 0:
			r.waits[task]++
		case earlier >= 0 && !g.node(need.Task, earlier).done:
			r.waits[task]++
			g.hold(g.node(need.Task, earlier), waiter{run: r, task: task})
			if g.o.tells(r.period) {
				g.o.tell("%s waits for %s, which has never finished", g.tasks[task].Name, g.name(need.Task, earlier))
			}
		}
	}

	if r.waits[task] == 0 {
		g.release(r, task)
	}
}

// waiter is a run's task that waits for the first output of an earlier period.
type waiter struct {
	run  *run
	task int
}

func (w waiter) calledOff() bool { return w.run.waits[w.task] < 0 }

func (g *graph) hold(n *node, w waiter) {
	if g.held == nil {
		g.held = map[*node][]waiter{}
	}

	// A node that never finishes would otherwise keep every failed run that once waited for it.
	waiters := g.held[n]
	if len(waiters) == cap(waiters) {
		waiters = slices.DeleteFunc(waiters, waiter.calledOff)
		waiters = slices.Grow(waiters, len(waiters))
	}
	g.held[n] = append(waiters, w)
}

// satisfy notes that one thing that a run's task waited for is there.
func (g *graph) satisfy(r *run, task int) {
	if r.waits[task]--; r.waits[task] == 0 {
		g.release(r, task)
	}
}

func (g *graph) release(r *run, task int) {
	g.node(task, r.period).waiting--
	g.enqueue(task, r.period, r.Number)
}

// conclude takes a task out of its run, and ends the run with its last task.
func (g *graph) conclude(r *run, task int, failed bool) {
	r.end.Failed = r.end.Failed || failed
	for _, next := range g.tasks[task].Feeds {
		switch {
		case next.Lag > 0 || r.waits[next.Task] < 0:
		case failed:
			g.callOff(r, next.Task, task)
		default:
			g.satisfy(r, next.Task)
		}
	}

	r.left--
	if r.left == 0 {
		g.end(r)
	}
}

// end closes a run that has no task left, and starts the next of its period's queue.
func (g *graph) end(r *run) {
	g.o.emit(event.RunFinished, r.period, 0, &r.end)
	if g.o.tells(r.period) {
		g.o.tell("run %d ends", r.Number)
	}
	g.runs.Remove(r.Number)

	p := &g.periods[r.period]
	p.active--
	if p.queued > 0 {
		p.queued--
		g.start(r.period)
	}
}

// callOff gives up a run's task because one that it waited for has failed.
func (g *graph) callOff(r *run, task, because int) {
	r.waits[task] = -1
	g.node(task, r.period).waiting--
	if g.o.tells(r.period) {
		g.o.tell("%s is called off in run %d: it waited for %s", g.tasks[task].Name, r.Number, g.tasks[because].Name)
	}
	g.lose(task, r.period)
	g.conclude(r, task, true)
	g.reconsider(task, r.period)
}
