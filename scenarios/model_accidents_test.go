package scenarios_test

// The model's final rows of a source that has had accidents.

import (
	"fmt"
	"slices"
	"strings"
)

// modelAccident affects the subscribers from first to last in one period. All three are counted from 0.
type modelAccident struct {
	kind                string
	first, last, period int
}

// accidentsSetting returns the setting that gives the source these accidents.
func accidentsSetting(accidents ...modelAccident) string {
	var items []string
	for _, a := range accidents {
		item := fmt.Sprintf("{kind: %s, subscribers: A%03d-A%03d, period: %s}",
			a.kind, a.first+1, a.last+1, modelLabel(a.period))
		items = append(items, item)
	}
	return "sources.sayac.meters.accidents=[" + strings.Join(items, ", ") + "]"
}

// modelFinalRows is for a source whose loads are otherwise on time. Late rows
// and corrections leave no trace, except that a deletion spares the rows that
// land at its instant or after.
func modelFinalRows(seed int64, subscribers int, accidents []modelAccident) modelTable {
	table := modelRows(seed, subscribers)
	for key := range table {
		own := slices.DeleteFunc(slices.Clone(accidents), func(a modelAccident) bool {
			return key.subscriber < a.first || key.subscriber > a.last
		})

		// Of two ways to be late, the one listed first applies.
		delay := slices.IndexFunc(own, func(a modelAccident) bool {
			return a.period == key.period && strings.HasPrefix(a.kind, "late")
		})
		lands := key.period
		if delay >= 0 && own[delay].kind == "late" {
			lands++
		}

		for _, a := range own {
			hasLeft := a.kind == "leave" && key.period >= a.period
			isDeleted := a.kind == "delete" && lands < a.period
			if hasLeft || isDeleted {
				delete(table, key)
			}
		}
	}
	return table
}
