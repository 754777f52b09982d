// Package guardian runs commands so that no process is left behind, and so that a worker knows for sure when one has
// gone.
//
// A worker has one guardian: its own program started again, in a session of its own, which lives as long as the worker.
// The worker sends requests down one pipe and reads reports from another. The guardian starts each command in a new
// process group. One run of one command is an attempt.
//
// Each way to fail has something that outlives it:
//
//   - If the worker dies, its pipe closes, and the guardian kills every group.
//   - If the worker stalls, its leases lapse, and the guardian kills their groups.
//   - If the guardian dies, the worker kills the groups and waits until they have gone.
//   - If both die, Linux kills the groups (see killSwitch). On macOS they run on. Either way each command has inherited
//     a file lock, and [Guardian.Clear] of the next worker waits for those locks.
//
// A process that leaves its group is not ended, and is not waited for. The exception is the last case above, in which
// only the lock is known: Linux kills any process that still has it, and macOS waits for such a process to exit.
package guardian
