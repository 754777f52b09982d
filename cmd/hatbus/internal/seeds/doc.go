// Package seeds sums up what a scenario does under many seeds, and says which of several scenarios does best.
//
// A [Summary] takes the counts of one simulation at a time. It keeps how often each count took each value, and which
// seed did worst, so it stays small however many seeds there are:
//
//	var summary seeds.Summary
//	for _, outcome := range outcomes {
//		summary.Add(outcome.Seed, &outcome.Counts)
//	}
//	p95 := summary.Spread("missing").Stats().P95
//
// Scenarios that ran under the same seeds met the same arrivals, so [Best] compares them seed by seed. It names more
// than one where the difference between them may be noise. [Differences] gives each count's mean difference between two
// scenarios, with its interval.
package seeds
