package scenarios_test

// The model's final rows of a source that has had accidents.

import (
	"fmt"
	"slices"
	"strings"
)

// modelAccident befalls the subscribers from first to last, counted from 0.
type modelAccident struct {
	kind                string
	first, last, period int
}

func accidentsSetting(accidents ...modelAccident) string {
	var items []string
	for _, a := range accidents {
		items = append(items, fmt.Sprintf("{kind: %s, subscribers: A%03d-A%03d, period: %s}", a.kind, a.first+1, a.last+1, modelLabel(a.period)))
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
		lands := key.period
		// Of two ways to be late, the one listed first holds.
		delay := slices.IndexFunc(own, func(a modelAccident) bool { return a.period == key.period && strings.HasPrefix(a.kind, "late") })
		if delay >= 0 && own[delay].kind == "late" {
			lands++
		}
		for _, a := range own {
			if a.kind == "leave" && key.period >= a.period || a.kind == "delete" && lands < a.period {
				delete(table, key)
			}
		}
	}
	return table
}
