package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/active"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// graph decides which task is next. A job is one task for one period: part of
// a run, or a repeat because an input changed after the task last read it.
type graph struct {
	o     *orchestrator
	tasks []plan.Task
	// nodes is by period and task, and positions by task.
	nodes     []node
	positions []position
	periods   []period
	// runs holds those that have not ended.
	runs active.List[run]
	held map[*node][]waiter
	// origins holds the position from which a job first read, while it may crash and after it has.
	origins map[jobKey]position

	// ready is the jobs that wait only for a slot, from head on and oldest first.
	ready           []job
	head            int
	running, failed int
	dispatching     bool

	memory struct {
		jobs   *arena.Pool[event.Job]
		inputs *arena.Pool[event.Output]
		runs   *arena.Pool[run]
		waits  *arena.Pool[int32]
	}
}

// node is one task of one period.
type node struct {
	version, jobs int32
	// waiting counts its jobs that wait in a run, and busy those that are ready, running or between tries.
	waiting, busy int32
	done          bool
	// changed is the ID of the event at which its output last changed, and
	// built the ID of the one at which the job that wrote it read its inputs.
	changed, built uint64
}

type job struct {
	task, period int
	attempt      event.Attempt
}

// position is how far a task has read: over all its sources and, where they can differ, in each.
type position struct {
	highest  *int64
	bySource []int64
}

type jobKey struct {
	node   *node
	number int32
}

func newGraph(o *orchestrator) graph {
	tasks := o.plan.Tasks
	periods := o.calendar.Len()
	memory := o.plan.Arena()

	g := graph{
		o:         o,
		tasks:     tasks,
		nodes:     arena.Make[node](memory, periods*len(tasks)),
		positions: make([]position, len(tasks)),
		periods:   arena.Make[period](memory, periods),
		runs:      active.In(arena.Make[*run](memory, 2*periods)),
		ready:     arena.Make[job](memory, 2*len(tasks))[:0],
	}
	g.memory.jobs = arena.Of[event.Job](memory)
	g.memory.inputs = arena.Of[event.Output](memory)
	g.memory.runs = arena.Of[run](memory)
	g.memory.waits = arena.Of[int32](memory)
	return g
}

func (g *graph) node(task, period int) *node { return &g.nodes[period*len(g.tasks)+task] }

func (g *graph) name(task, period int) string {
	return g.tasks[task].Name + " of " + g.o.calendar.Label(period)
}

func (g *graph) enqueue(task, period, run int) {
	n := g.node(task, period)
	n.busy++
	n.jobs++
	g.ready = append(g.ready, job{task, period, event.Attempt{Run: run, Job: n.jobs, Try: 1}})
	if slots := g.o.plan.Slots; g.o.tells(period) && slots > 0 && g.running+len(g.ready)-g.head > slots {
		g.o.tell("%s is ready, and waits for a slot", g.tasks[task].Name)
	}
}

func (g *graph) retry(task, period int, attempt event.Attempt) {
	g.ready = append(g.ready, job{task, period, attempt})
	g.dispatch()
}

func (g *graph) canDispatch() bool {
	return g.head < len(g.ready) && (g.o.plan.Slots == 0 || g.running < g.o.plan.Slots)
}

// dispatch starts ready jobs. It runs only once all writes of the instant are
// in, so the versions that it names are those that the sink holds.
func (g *graph) dispatch() {
	if g.o.cause.Kind == event.Dispatch {
		g.dispatching = false
	}

	for g.canDispatch() {
		g.startJob(&g.ready[g.head])
		g.head++
	}

	// Drop the jobs that have started, also from a queue that is never empty.
	if 2*g.head >= len(g.ready) {
		waiting := copy(g.ready, g.ready[g.head:])
		g.ready = g.ready[:waiting]
		g.head = 0
	}
}

func (g *graph) startJob(j *job) {
	task := &g.tasks[j.task]
	from := g.position(j)

	body := g.memory.jobs.New()
	body.Attempt = j.attempt
	body.Position = from.highest
	body.Positions = from.bySource
	body.Inputs = g.memory.inputs.Make(len(task.Needs))
	for i, need := range task.Needs {
		input := &body.Inputs[i]
		input.Task = int32(need.Task)
		input.Period = int32(j.period - need.Lag)
		if input.Period >= 0 {
			input.Version = g.node(need.Task, int(input.Period)).version
		}
	}

	g.running++
	g.o.sources.take(j.period, task.Sources)
	g.o.emit(event.Task, j.period, j.task, body)
	if g.o.tells(j.period) {
		g.o.tell("%s starts (%s)", task.Name, occasion(j.attempt))
	}
}

// position returns where an attempt reads from. After a crash that is where the
// job first did: another run may since have saved a position past the rows that the crash deleted.
func (g *graph) position(j *job) position {
	saved := g.positions[j.task]
	task := &g.tasks[j.task]
	if task.Crash == 0 || len(task.Sources) == 0 {
		return saved
	}

	key := jobKey{node: g.node(j.task, j.period), number: j.attempt.Job}
	origin, crashed := g.origins[key]
	if crashed {
		return origin
	}

	if g.origins == nil {
		g.origins = map[jobKey]position{}
	}
	g.origins[key] = saved
	return saved
}

func occasion(a event.Attempt) string {
	text := fmt.Sprintf("run %d", a.Run)
	if a.Run == 0 {
		text = "again, because an input changed"
	}
	if a.Try > 1 {
		text += fmt.Sprintf(", try %d", a.Try)
	}
	return text
}

// commit takes in how an attempt ended.
func (g *graph) commit(task, period int, c *event.Commit) {
	g.running--
	for _, output := range c.Outputs {
		g.wrote(task, int(output.Period), output.Version, !c.Failed)
	}
	// A crash is the worker's fault and not the task's, so it uses up no retry.
	if t := &g.tasks[task]; c.Crashed || c.Failed && int(c.Failures) < t.Retries {
		g.tryAgain(task, period, c)
	} else {
		g.endJob(task, period, c)
	}
	for _, output := range c.Outputs {
		if int(output.Period) != period {
			g.reconsiderFeeds(task, int(output.Period))
		}
	}
	if !g.dispatching && g.canDispatch() {
		g.dispatching = true
		g.o.emit(event.Dispatch, -1, 0, nil)
	}
}

func (g *graph) wrote(task, period int, version int32, whole bool) {
	n := g.node(task, period)
	if n.version != version {
		n.version, n.changed = version, g.o.cause.ID
	}
	if !whole || n.done {
		return
	}
	n.done, g.periods[period].live = true, true
	if len(g.held) > 0 {
		for _, w := range g.held[n] {
			if w.run.waits[w.task] > 0 {
				g.satisfy(w.run, w.task)
			}
		}
		delete(g.held, n)
	}
}

func (g *graph) tryAgain(task, period int, c *event.Commit) {
	next, how := c.Attempt, "crashes half way through its write"
	if next.Try++; !c.Crashed {
		next.Failures++
		how = "fails"
	}
	if neverCrashed := next.Failures == c.Try; neverCrashed {
		delete(g.origins, jobKey{g.node(task, period), c.Job})
	}
	at := g.o.now().Add(g.tasks[task].RetryDelay)
	g.o.emitAt(at, event.Retry, period, task, &next)
	if g.o.tells(period) {
		g.o.tell("%s %s, and will be tried again at %s", g.tasks[task].Name, how, g.o.calendar.Clock(at))
	}
}

func (g *graph) endJob(task, period int, c *event.Commit) {
	n := g.node(task, period)
	n.busy--
	delete(g.origins, jobKey{node: n, number: c.Job})

	if c.Failed {
		// The output stays as it was, and the same inputs are not worth another job.
		g.failed++
		n.built = max(n.built, c.Began)
		g.lose(task, period)
	} else {
		// A slow job that read older inputs may take built back; then it is repeated.
		n.built = c.Began
		g.positions[task] = position{highest: c.Position, bySource: c.Positions}
		g.o.sources.commit(c.Saw)
	}

	// The sink tells of a reading task that finishes, because it knows how much of the load that saw.
	if g.o.tells(period) && c.Failed {
		g.o.tell("%s fails, and has no retry left", g.tasks[task].Name)
	} else if g.o.tells(period) && len(g.tasks[task].Sources) == 0 {
		g.o.tell("%s finishes", g.tasks[task].Name)
	}

	if c.Run > 0 {
		g.conclude(g.runs.Get(c.Run), task, c.Failed)
	}
	g.reconsider(task, period)
	g.reconsiderFeeds(task, period)
}

// lose notes that a job will not read the sources that it was meant to.
func (g *graph) lose(task, period int) {
	if sources := g.tasks[task].Sources; len(sources) > 0 {
		g.o.sources.giveBack(period, sources)
		g.o.leftUnread(period)
	}
}

func (g *graph) reconsiderFeeds(task, period int) {
	for _, next := range g.tasks[task].Feeds {
		if later := period + next.Lag; later < len(g.periods) {
			g.reconsider(next.Task, later)
		}
	}
}

// reconsider repeats a task whose inputs have changed since it read them. It
// holds back while the task or an input has a job, whose end brings it here again.
func (g *graph) reconsider(task, period int) {
	n := g.node(task, period)
	if !g.periods[period].live || n.waiting > 0 || n.busy > 0 {
		return
	}
	outdated := false
	for _, need := range g.tasks[task].Needs {
		if earlier := period - need.Lag; earlier >= 0 {
			input := g.node(need.Task, earlier)
			if !input.done || input.busy > 0 {
				return
			}
			outdated = outdated || input.changed > n.built
		}
	}
	if outdated {
		g.enqueue(task, period, 0)
	}
}
