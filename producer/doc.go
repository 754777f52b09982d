// Package producer is the role that says what arrives and when. It also answers the workers' reads of its sources.
//
// A source's arrivals are replayed from a history, drawn from the seed (draw.go, feed.go), or given by a data set
// (dataset.go). They depend on the seed and on the source's own settings, and never on the triggers or the tasks.
// So every trigger meets the same world.
//
// The producer reports an arrival in the two ways in which a real folder or bucket makes it known (announce.go). A
// notification may be late, repeated or lost. A listing shows what is really there. The simulated sources are listed
// all the time, so an arrival is reported at once: as Notified if its notification is on time, and otherwise as Landed.
package producer
