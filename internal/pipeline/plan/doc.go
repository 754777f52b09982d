// Package plan is a scenario as the roles read it: checked, with its names resolved to numbers and its histories
// placed in the calendar.
//
// The same types are the parts of a scenario file. Their yaml tags name its keys, and their other tags, which package
// config explains, give it its bounds and its JSON Schema. A field tagged yaml:"-" is filled in by package scenarios
// when it checks the file.
package plan
