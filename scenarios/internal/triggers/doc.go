// Package triggers holds the built-in triggers, one in each file: schedule, event, readiness, sweep and updates.
//
// They are plugged into the orchestrator just as a user's trigger is, and act only through orchestrator.Control.
// What a trigger has decided of a period, it reads back from its Control. The little else that some remember is plain
// data, which Start sets anew. So each can be saved, restored, reset, and run on a calendar with no end.
//
// A poll or a sweep sets a timer only when the latest listing has changed. The looks that it thereby skips could find
// nothing, on the wall clock too. A rehearsal still reports how many a naive poll would have made, and must stop a
// sweep at some point. Both are in looks.go, outside the triggers and the orchestrator.
//
// To add a trigger, write its file, add it to New, and give its kind and options to plan.Trigger.
package triggers
