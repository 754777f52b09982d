// Package data writes results as JSON and CSV, for programs to read.
//
// Scripts depend on its fields and columns, so those of a release keep their names and their meanings. Long lists,
// such as the runs of a simulation, are written an item at a time, so that they are never held in memory as text.
// A cell of CSV that a spreadsheet would run as a formula gets an apostrophe before it.
package data
