// Package sink is the role that stores what tasks write, and keeps the tally of what the runs saw.
// It counts only what reaches it as an event.
//
// # How it knows what a run saw
//
// A period's load is all the chunks that arrive for it. They land in some order, rewrites included, and a read sees
// them up to some point in that order. So one number says what a read saw, and one says what the target holds
// (load.go). A run is empty, partial or whole by that number (runs.go), and a period is missing, stale or whole
// (tally.go). The counts are as of now: a run that looked whole turns partial when another chunk lands.
//
// # Times
//
// The sink notes when each task first finished on a period's whole load (finish.go). That gives the critical paths
// (paths.go), and says whether a deadline was met (deadlines.go).
//
// # State
//
// The state is plain data by period (state.go), and can be saved after any event. When a period expires, its counts
// move into the totals and the rest of it is forgotten. [Sink.Result] can be read at any moment.
//
// # Rows
//
// By itself the sink follows only volumes. A data set that has real rows plugs in a store for them (dataset.go).
package sink
