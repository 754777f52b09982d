// Package estate is the warehouse of a rehearsed migration, and what that warehouse adds to each role.
//
// An [Estate] is drawn from the scenario's seed: the old platform's packages, the new platform's models, the waves in
// which their tables move, the defects of both platforms, and the consumers that read the tables.
//
// A night is a graph of tasks, with one for each model (graph.go), and the scenario's own triggers and orchestrator run
// it. The models share one pool, which has the scenario's slots. The estate gives the tasks their content:
//
//	Estate.Producer  each night's control totals and orders                   work.go
//	Conductor        which jobs have work, and the months and the cutover     conductor.go, jobs.go, cutover.go
//	Estate.Worker    what each task computes, and how long it takes           work.go, batch.go, compare.go
//	Estate.Sink      the published results, the evidence and the costs        books.go
//
// One night goes as follows. The old batch starts in the evening, and the new one when its trigger fires. Once both
// have finished, each wave that both have run is compared, and the result goes to the rules of package cutover. In the
// morning the consumers read the tables. On a month's first night, the waves that are proven switch.
//
// Three packages lie below this one. Package payload has the types that the events carry. Package layers is one small
// domain whose rows really pass from landing to mart. Package audit judges the outcome from the events alone.
package estate
