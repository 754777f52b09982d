// Package bus carries the events of a simulation between its roles, over NATS JetStream or in memory.
//
// Most programs need only [Open], and pass the [Bus] to package scenarios:
//
//	on, err := bus.Open(ctx, bus.Options{})
//	if err != nil {
//		return err
//	}
//	defer on.Close()
//	result, err := scenario.Run(ctx, on)
//
// The zero [Options] start a server inside the process. With Server or Context, the bus uses a shared one.
// [Simulation], [InMemory], [Sweep], [Work], [Queue] and [Link] are what scenarios and the command hatbus are built on.
//
// # The clock moves in lock step
//
// A role is a step function: it takes one event, and answers with the events that follow from it. Time is virtual,
// and one clock holds all events that have not happened yet. It repeats three steps until none is left:
//
//  1. Take all events of the lowest time and phase. They are one round. Give each the next ID.
//  2. Deliver them, and wait until each consumer has answered each of its events.
//  3. Schedule the answers in the order of the events that caused them, whatever order they came in.
//
// So no result depends on the speed of a machine or on the order of messages. A [Bus] delivers a round by publishing
// it to a stream, from which each role has a durable consumer. [InMemory] calls the roles directly. Both give the same
// events in the same order, and so the same digest. Pause one consumer, and the run waits for it.
//
// An event travels as JSON on the subject hatbus.RUN.KIND, as in hatbus.olay.source.chunk. Only the clock writes to
// the stream. Reads, answers and offers travel outside it, under _HATBUS.
//
// # Delivery is at least once, and effects happen once
//
// A server may deliver a message twice, out of order or, after a crash, never. Three rules make that harmless.
//
// The producer, the orchestrator and the sink keep state, so each must see its events once and in order. A header
// gives every event its turn for each of them. Their consumers hold back what comes early, and drop what comes again.
//
// A worker keeps no state. Its message names all that it reads, so a second delivery computes the same answer, and the
// clock takes the first. It is the clock that acknowledges the message, once it has the answer. If a worker dies or
// its answer is lost, the server therefore delivers the message again.
//
// The clock keeps each event until it is answered. When a shared server goes quiet, the clock makes the stream and its
// consumers again if they are gone, and publishes again the events that the stream lacks.
//
// # Workers
//
// Workers run in the clock's process, in other processes ([Work]), or in both. While a run lasts, it publishes an
// offer twice a second, with a brief from which a worker can build the same tasks. A worker that hears the offer joins
// the run's consumers, and leaves when the offers end. No one keeps a list of workers, so they may come and go.
//
// # Leases
//
// On a shared server each run has a stream of its own, which it deletes when it ends. A run that is killed cannot do
// that, so the stream's metadata holds a lease: a time that a live run keeps moving ahead. The messages and consumers
// of a dead run expire by themselves, and the next run deletes any empty stream whose lease has passed.
package bus
