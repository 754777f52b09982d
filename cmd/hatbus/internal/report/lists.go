package report

import (
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// Filter returns a new list of the items that pass a test.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// First returns the first items of a list, or all if it has no more than count.
func First[T any](items []T, count int) []T {
	return items[:min(len(items), count)]
}

// FirstNames joins the first names of a list, and counts the rest: "a, b and 3 more".
func FirstNames(names []string, count int) string {
	text := strings.Join(First(names, count), ", ")
	if len(names) > count {
		text += " and " + words.Number(len(names)-count) + " more"
	}
	return text
}

// GroupBy gathers the results that have the same key. The groups are in the order of their first results.
func GroupBy(results []*scenarios.Result, keyOf func(*scenarios.Result) string) [][]*scenarios.Result {
	var groups [][]*scenarios.Result
	indexOf := map[string]int{}
	for _, result := range results {
		key := keyOf(result)
		index, seen := indexOf[key]
		if !seen {
			index = len(groups)
			indexOf[key] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], result)
	}
	return groups
}
