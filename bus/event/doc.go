// Package event is the vocabulary of a simulation: what the roles say to one another.
// It knows nothing of NATS, and nothing of what rows hold.
//
// A role is a [Step]: it takes one [Event], and returns the events that follow from it. An event's [Kind] decides its
// subject, the type of its body, and the roles that get it. One chunk goes this way:
//
//	Notified     producer     → orchestrator, sink   the chunk has arrived
//	Fired        a trigger    → orchestrator         its period should run
//	RunStarted   orchestrator → sink                 a run begins
//	Task         orchestrator → a worker             make an attempt; the worker reads with a Query
//	Done         the worker   → sink                 here is what it read, and what it wrote
//	Committed    sink         → orchestrator         the write is stored, so the next tasks may start
//	RunFinished  orchestrator → sink                 the run has no task left, and is counted
//
// When nothing more can change, End asks the orchestrator for its summary, and the sink answers that with Tallied.
package event
