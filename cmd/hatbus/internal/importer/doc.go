// Package importer holds what the imports of all tools share. The packages below it each read one tool.
//
// An import makes a [Draft]: the settings of a scenario file, each with a comment that says where it comes from, and
// the list of what could not be known. [Duration] and [FailureRate] turn measurements into such settings.
//
// The import then loads its draft as "hatbus run" would load the file, and replays the recorded past on it. Each
// recorded run goes into a [Backtest]. The draft and the back-test make the [Result] that the command prints.
package importer
