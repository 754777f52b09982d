// Package workers is the role that runs tasks. A worker is handed one attempt at one task, and answers with how it
// ended and what it has to write.
//
// A worker keeps no state. All that an attempt depends on is named in its message: a source is read as of the
// message's instant, and an input by its version. So any worker can take the attempt, and a repeat of the message
// computes the same.
//
// A simulated attempt does no waiting. The worker draws its duration and its luck from the seed, or asks a [Task] of
// your own, and dates its answer at the attempt's end.
package workers
