package bus

import (
	"errors"
	"sync"
)

// resultCache makes sure that a Go program's own task is called once for each event, however often the event is
// delivered. Such a task may have effects. It runs only in the clock's process, so one cache sees all its deliveries.
type resultCache struct {
	lock sync.Mutex
	// slots has room for every event that can be in flight. An event's slot is its ID modulo their number.
	slots [maxFlights]cachedResult
}

type cachedResult struct {
	id uint64
	// result is nil while the event is being worked on.
	result *result
}

// once returns the result of an event, and calls compute unless an earlier delivery has done so.
// While that call is still running, once returns nil. A nil cache always calls compute.
func (c *resultCache) once(id uint64, compute func() (*result, error)) (*result, error) {
	if c == nil {
		return compute()
	}
	slot := &c.slots[id%maxFlights]

	c.lock.Lock()
	previous := *slot
	if previous.id < id {
		*slot = cachedResult{id: id}
	}
	c.lock.Unlock()

	if previous.id == id {
		return previous.result, nil
	}
	if previous.id > id {
		// The clock has moved past this event, so it will acknowledge the answer and ignore it.
		return failure(errors.New("the event has been answered")), nil
	}

	computed, err := compute()

	c.lock.Lock()
	defer c.lock.Unlock()
	if err != nil {
		*slot = previous // the next delivery tries again
		return nil, err
	}
	slot.result = computed
	return computed, nil
}
