// Package scenarios loads a scenario and runs it. It is where a Go program starts:
//
//	scenario, err := scenarios.Load("daily.yaml", scenarios.Options{Set: []string{"slots=4"}})
//	if err != nil {
//		return err
//	}
//	result, err := scenario.Run(ctx, nil)
//	if err != nil {
//		return err
//	}
//	fmt.Println(result.Tally.Missing, "periods were never loaded")
//
// # A scenario
//
// A scenario describes a pipeline in YAML:
//
//	calendar: {every: day, from: 2026-03-01, to: 2026-03-31, due: "+1d 02:00"}
//	sources:
//	  - arrivals: listing.txt
//	triggers:
//	  - {kind: event, quiet: 15m}
//	tasks:
//	  - {name: read, duration: 10m}
//	  - {name: publish, after: [read], duration: {median: 2m, p95: 9m}}
//
// The calendar divides time into periods, and says when the data of each is due. A source delivers that data in chunks,
// at times that a recorded history gives or that are drawn from the seed. A trigger decides when a period gets a run.
// A run makes one job of each task, and a job takes one attempt or more. The result's tally counts what the runs did:
// which periods they missed, read in part, or read twice.
//
// [Builtins] lists the scenarios that ship with hatbus, and [Schema] describes every key.
//
// # From text to result
//
// [Load] decodes the file, applies the [Options], reads the histories, and checks every setting. An error names the
// line or the flag that is at fault. The [Scenario] that it returns never changes.
//
// [Scenario.Run] wires the producer, the orchestrator, the workers and the sink, and runs them on a virtual clock, in
// memory or over a bus. One seed gives one result either way. [Scenario.Sweep] runs a batch of simulations under
// several seeds and triggers.
package scenarios
