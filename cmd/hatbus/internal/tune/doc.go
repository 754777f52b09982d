// Package tune searches for the trigger that suits a source best.
//
// [Search] goes in five steps:
//
//  1. Split. A history is split by time, and a drawn source by seeds, into a part to fit on and a part that is held
//     out (split.go).
//  2. Observe. The fitted part shows how late the source is, and how its chunks are spaced (habits.go).
//  3. Try. Those habits suggest a few dozen triggers of each kind (candidates.go). Each is simulated on the fitted
//     part, and then so are pairs of the best (fit.go).
//  4. Choose. The front is the candidates that no other beats on every count. Of those that miss least, the simplest
//     of nearly the lowest cost is recommended (front.go, judge.go).
//  5. Check. The front is simulated on the held-out part, which has no say in the choice. The result warns if the
//     recommendation does worse there, or if the source has changed (warnings.go, changes.go).
//
// For a real scheduler, the candidates are only those that it can have (tools.go), with cron strings from package
// timetable. Package snippet writes the recommendation as that tool's code, and a second search says what hatbus's own
// triggers would gain (own.go).
//
// Every candidate runs through the same simulation as "hatbus run", so the package has no model of a trigger of its
// own.
package tune
