package plan

import (
	"reflect"
	"slices"
)

// Edit says what has become of a plan's parts in the plan that replaces it. Both number the periods so far alike.
type Edit struct {
	Old *Plan

	Sources  Mapping
	Tasks    Mapping
	Triggers Mapping
}

// Mapping relates the indexes of two lists. Each index is -1 for an item that the other list lacks.
type Mapping struct {
	// Old has the old index of each new item, and New the new index of each old one.
	Old []int
	New []int
}

// NewEdit compares two plans. Sources and tasks go by their names. A trigger stays only if nothing that it goes by
// has changed, since what it remembers would mean something else.
func NewEdit(old, edited *Plan) *Edit {
	// A task that has become a sensor, or has stopped being one, cannot go on with its job.
	type taskKey struct {
		name     string
		isSensor bool
	}
	e := &Edit{
		Old:      old,
		Sources:  match(old.Sources, edited.Sources, func(s *Source) string { return s.Name }),
		Tasks:    match(old.Tasks, edited.Tasks, func(t *Task) taskKey { return taskKey{t.Name, t.WaitsFor != nil} }),
		Triggers: match(old.Triggers, edited.Triggers, func(t *Trigger) string { return t.String() }),
	}

	hasSameTimes := old.Like == edited.Like && old.Calendar.Len() == edited.Calendar.Len() &&
		old.Calendar.DueRule() == edited.Calendar.DueRule() &&
		reflect.DeepEqual(old.Calendar.Days(), edited.Calendar.Days())

	for trigger, before := range e.Triggers.Old {
		goesBySources := edited.Triggers[trigger].Kind != Schedule
		if before >= 0 && (!hasSameTimes || goesBySources && !e.Sources.IsSame()) {
			e.Triggers.Old[trigger] = -1
			e.Triggers.New[before] = -1
		}
	}
	return e
}

// ReadsAlike reports whether a task of the edited plan reads the same sources as before, by the same method.
func (e *Edit) ReadsAlike(edited *Plan, task int) bool {
	old := e.Tasks.Old[task]
	return old >= 0 && e.Old.Ingest.Method == edited.Ingest.Method &&
		slices.Equal(e.Old.Tasks[old].Reads, edited.Tasks[task].Reads)
}

// match pairs the items that have the same key, in order.
func match[T any, K comparable](old, edited []T, keyOf func(*T) K) Mapping {
	m := Mapping{Old: slices.Repeat([]int{-1}, len(edited)), New: slices.Repeat([]int{-1}, len(old))}

	unpaired := map[K][]int{}
	for i := range old {
		key := keyOf(&old[i])
		unpaired[key] = append(unpaired[key], i)
	}

	for i := range edited {
		key := keyOf(&edited[i])
		if candidates := unpaired[key]; len(candidates) > 0 {
			m.Old[i] = candidates[0]
			m.New[candidates[0]] = i
			unpaired[key] = candidates[1:]
		}
	}
	return m
}

// IsSame reports whether both lists have the same items in the same order.
func (m Mapping) IsSame() bool {
	for i, old := range m.Old {
		if old != i {
			return false
		}
	}
	return len(m.Old) == len(m.New)
}

// Translate returns the new indexes of some old items. It leaves out those that are gone.
func (m Mapping) Translate(old []int) (translated []int) {
	for _, index := range old {
		if m.New[index] >= 0 {
			translated = append(translated, m.New[index])
		}
	}
	return translated
}

// Rearrange returns the items of a list in the new order, with a zero value for each new item.
func Rearrange[T any](items []T, m Mapping) []T {
	rearranged := make([]T, len(m.Old))
	for i, old := range m.Old {
		if old >= 0 {
			rearranged[i] = items[old]
		}
	}
	return rearranged
}
