// Package triggers holds the built-in triggers, one in each file: schedule, event, readiness and sweep.
//
// They are plugged into the orchestrator just as a user's trigger is, and act only through orchestrator.Control.
// None has state of its own: what a trigger has decided, it reads back from its Control. So each can be saved, restored
// and run on a calendar with no end.
//
// A poll or a sweep sets a timer only when the latest listing has changed. The looks that it thereby skips could find
// nothing, on the wall clock too. A rehearsal still reports how many a naive poll would have made, and must stop a
// sweep at some point. Both are in looks.go, outside the triggers and the orchestrator.
//
// To add a trigger, write its file, add it to New, and give its kind and options to plan.Trigger.
package triggers
