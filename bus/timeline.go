package bus

import "github.com/hatbus/hatbus/bus/event"

// timeline holds future events by their time and, at equal times, in the order in which they were pushed.
// It is a binary heap, written out because container/heap would allocate for each event.
type timeline struct {
	// heap holds the events. While an event is here, its ID is its place in the order of pushing.
	heap   []event.Event
	pushed uint64
}

func (t *timeline) isEmpty() bool { return len(t.heap) == 0 }

// first returns the earliest event. The pointer is valid until the timeline changes.
func (t *timeline) first() *event.Event { return &t.heap[0] }

func (t *timeline) push(e *event.Event) {
	t.pushed++
	added := *e
	added.ID = t.pushed
	t.heap = append(t.heap, added)

	// Later parents move down until the new event's place is free.
	heap := t.heap
	place := len(heap) - 1
	for place > 0 {
		parent := (place - 1) / 2
		if !isEarlier(&added, &heap[parent]) {
			break
		}
		heap[place] = heap[parent]
		place = parent
	}
	heap[place] = added
}

func (t *timeline) removeFirst() {
	size := len(t.heap) - 1
	last := t.heap[size]

	// Earlier children move up until the last event's new place is free.
	heap := t.heap
	place := 0
	for {
		child := 2*place + 1
		if child+1 < size && isEarlier(&heap[child+1], &heap[child]) {
			child++
		}
		if child >= size || !isEarlier(&heap[child], &last) {
			break
		}
		heap[place] = heap[child]
		place = child
	}
	heap[place] = last

	t.heap = heap[:size]
}

func isEarlier(a, b *event.Event) bool {
	if a.At != b.At {
		return a.At < b.At
	}
	return a.ID < b.ID
}
