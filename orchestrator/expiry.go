package orchestrator

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// expireOldPeriods forgets the periods that are older than the plan keeps, and tells the other roles to do the same.
func (o *orchestrator) expireOldPeriods() {
	if o.plan.Keep == 0 {
		return
	}

	first := o.state.Kept.First
	if first != o.nextToExpire {
		o.nextToExpire = first
		o.noExpiryBefore = o.plan.ExpiresAt(first)
	}
	if o.now() < o.noExpiryBefore {
		return
	}

	for o.canExpire(first) {
		first++
	}

	if first > o.state.Kept.First {
		o.decide(&decision.Decision{Verb: decision.Expire, Period: first})
		o.emit(event.Expired, first, 0, nil)
	}
}

// canExpire reports whether a period is old, and has no job under way or run in line.
// A run that waits for ever does not keep it.
func (o *orchestrator) canExpire(period int) bool {
	isLast := period >= o.plan.Calendar.Len()-1
	if isLast || o.now() < o.plan.ExpiresAt(period) {
		return false
	}

	isBusy := func(n node) bool { return n.Busy > 0 }
	return !o.state.Kept.Has(period) ||
		o.state.period(period).Queued == 0 && !slices.ContainsFunc(o.state.Nodes.Row(period), isBusy)
}
