// Package meters is the built-in data set: fictional water meters, whose rows really pass through the tasks.
//
// Each period has one reading for each subscriber (rows.go). The source commits them in transactions, with the
// accidents that the scenario asks for (commits.go). The reading task brings them to the target. Three more tasks clean
// them, subtract the period before, and sum the consumption by region (stages.go). In the end the target and the
// summary are checked against the source's final rows (checks.go).
//
// No role knows of this package. New returns one part for each: source.go for the producer, tasks.go for the workers
// and store.go for the sink. Another data set would be another folder beside this one, with the same three parts.
package meters
