// Package orchestrator is the role that decides when a run starts, by its triggers, and which task is next, by the
// graph. It learns of the world only from the events that it is handed, and it has no clock of its own. So it decides
// alike whether those events come from a simulation or from the real world.
//
// # Runs, jobs and attempts
//
// A [Trigger] fires for a period. That starts a run, unless the period is already running and the scenario's overlap
// says otherwise. A run makes one job of every task. A job is ready once the jobs that it comes after have finished,
// and starts when a slot is free. Each try at a job is an attempt, which a worker makes. When a task's output changes,
// each task that read the old output is repeated by a job that belongs to no run.
//
// A run usually covers one period. One that covers several still makes one job of each task, which does them all.
// The scenario may limit the active runs, and a pool the attempts of its tasks (queues.go). A sensor is a task that
// first waits for a source (sensors.go). In a downtime nothing starts.
//
// # Facts, decisions and state
//
// Each step has two halves. First the state learns what the event says: a chunk has arrived, a write is stored, a
// timer has rung (facts.go). Then the triggers and the graph read the state and decide (control.go, runs.go, jobs.go,
// endings.go, repeats.go). Code that decides never changes the state itself. It makes a decision, and the state applies
// it (apply.go).
//
// The state is plain data by period (state.go), from which old periods drop out. It can be saved after any event, and
// it can be rebuilt from the recorded facts and decisions without deciding anything again (snapshot.go).
//
// # Triggers
//
// A trigger acts only through its [Control]. The built-in ones are in scenarios/internal/triggers, and use nothing
// that a trigger of your own cannot. The package scenarios has an example of one.
package orchestrator
