package orchestrator

// This file has the two lines in which things wait: runs for room, and jobs for a slot. Both are binary heaps.

import (
	"container/heap"

	"github.com/hatbus/hatbus/bus/event"
)

// request is a run that a trigger has asked for, and that has not started.
type request struct {
	// Number is its place in the order of the fires.
	Number  int
	Trigger int
	Period  int
	Earlier []int `json:",omitempty"`
	// IsSolo is set if it is only for one Task, and so makes a job that belongs to no run.
	IsSolo bool `json:",omitempty"`
	Task   int  `json:",omitempty"`
}

// requestHeap has the request that was fired first at its top.
type requestHeap []request

func (h *requestHeap) Len() int           { return len(*h) }
func (h *requestHeap) Less(i, j int) bool { return (*h)[i].Number < (*h)[j].Number }
func (h *requestHeap) Swap(i, j int)      { swap(*h, i, j) }
func (h *requestHeap) Push(r any)         { *h = append(*h, r.(request)) }

// Pop returns nothing, since its caller has already looked at the top.
func (h *requestHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// pool is the state of one of the plan's.
type pool struct {
	Ready jobHeap
	// Used counts the slots that running attempts hold.
	Used int
}

// job is one task for one period, with its next attempt.
type job struct {
	Task    int
	Period  int
	Attempt event.Attempt
	jobTimes
	// Needs is how many of its pool's own slots must be free.
	Needs int

	// The highest Priority goes first, then the lowest Age, and then the lowest Number, which counts as they get ready.
	Priority int
	Age      int
	Number   int64
}

// jobTimes is when a job was first ready, and when its first attempt started.
type jobTimes struct {
	ReadyAt   event.Time
	StartedAt event.Time
}

func (j *job) goesBefore(other *job) bool {
	switch {
	case j.Priority != other.Priority:
		return j.Priority > other.Priority
	case j.Age != other.Age:
		return j.Age < other.Age
	}
	return j.Number < other.Number
}

// jobHeap has the job that goes first at its top.
type jobHeap []job

func (h *jobHeap) Len() int           { return len(*h) }
func (h *jobHeap) Less(i, j int) bool { return (*h)[i].goesBefore(&(*h)[j]) }
func (h *jobHeap) Swap(i, j int)      { swap(*h, i, j) }

// Push leaves the job where add has put it. Passing it as an interface would allocate.
func (*jobHeap) Push(any) {}

// Pop returns nothing, for the same reason.
func (h *jobHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h *jobHeap) add(j *job) {
	*h = append(*h, *j)
	if len(*h) > 1 {
		heap.Push(h, nil)
	}
}

// take removes the next attempt of a job, and returns it. That is nearly always the top.
func (h *jobHeap) take(task, period int, attempt event.Attempt) job {
	if only := *h; len(only) == 1 {
		*h = only[:0]
		return only[0]
	}

	for i := range *h {
		if j := &(*h)[i]; j.Task == task && j.Period == period && j.Attempt == attempt {
			taken := *j
			heap.Remove(h, i)
			return taken
		}
	}
	panic("orchestrator: a job was started that is not ready")
}

func swap[T any](items []T, i, j int) {
	items[i], items[j] = items[j], items[i]
}
