package tune

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// triggers returns the triggers of one kind that are worth a try, without their Kind. It may repeat some.
func (h habits) triggers(kind plan.TriggerKind, hasManifests bool) []plan.Trigger {
	switch kind {
	case plan.Schedule:
		return h.scheduleTriggers()
	case plan.Event:
		return h.eventTriggers()
	case plan.Readiness:
		return h.readinessTriggers(hasManifests)
	}
	return h.sweepTriggers()
}

// scheduleTriggers tries offsets that catch most periods, and look-backs that catch what a shorter offset misses.
func (h habits) scheduleTriggers() []plan.Trigger {
	var triggers []plan.Trigger
	onTime := []calendar.Span{0}
	offsets := slices.Concat(onTime, h.waits(h.landed, 50, 75, 90, 95, 99, 100), h.waits(h.settled, 90, 100))
	for _, offset := range offsets {
		triggers = append(triggers, plan.Trigger{Offset: offset})
	}

	for _, offset := range slices.Concat(onTime, h.waits(h.landed, 50, 90)) {
		triggers = append(triggers, h.lookbacksAfter(offset)...)
	}
	return triggers
}

// lookbacksAfter tries the look-backs that catch what an offset misses.
func (h habits) lookbacksAfter(offset calendar.Span) []plan.Trigger {
	// Nobody schedules a longer look-back than this. A sweep does that job.
	const maxLookback = 31

	// Each is a lateness that a look-back should still catch. The first makes a look-back of one period.
	reaches := []calendar.Span{
		offset + 1,
		Percentile(h.landed, 95),
		Percentile(h.landed, 99),
		Percentile(h.landed, 100),
		Percentile(h.settled, 95),
		Percentile(h.settled, 100),
	}

	var triggers []plan.Trigger
	for _, reach := range reaches {
		periods := int((reach - offset + h.periodLength - 1) / h.periodLength)
		if periods > 0 {
			triggers = append(triggers, plan.Trigger{Offset: offset, Lookback: min(periods, maxLookback)})
		}
	}
	return triggers
}

// eventTriggers tries quiet periods that bridge the gaps between a period's chunks.
func (h habits) eventTriggers() []plan.Trigger {
	triggers := []plan.Trigger{{Quiet: 0}}
	if len(h.gaps) == 0 {
		// Repeated notifications are all that a quiet period could still save.
		return append(triggers, plan.Trigger{Quiet: minute})
	}

	// A quiet period must be longer than the gaps that it is to bridge.
	var bridging []calendar.Span
	for _, percent := range []int{10, 25, 50, 75, 90, 95, 99, 100} {
		bridging = append(bridging, roundUp(Percentile(h.gaps, percent)+1))
	}
	longest := min(slices.Max(bridging), max(h.periodLength, 2*hour))

	// These fill in where the gaps' percentiles lie far apart.
	fixed := []calendar.Span{minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day}
	for _, quiet := range slices.Concat(bridging, fixed) {
		if quiet <= longest {
			triggers = append(triggers, plan.Trigger{Quiet: quiet})
		}
	}
	return triggers
}

// signs returns the ways to tell that a load is complete.
func (h habits) signs(hasManifests bool) []plan.Until {
	signs := []plan.Until{{Sign: plan.Marker}}
	if hasManifests {
		signs = append(signs, plan.Until{Sign: plan.Manifest})
	}
	signs = append(signs, plan.Until{Sign: plan.Watermark})
	for _, percent := range []int{0, 50} {
		chunks := max(Percentile(h.chunks, percent), 1)
		signs = append(signs, plan.Until{Chunks: int64(chunks)})
	}
	return signs
}

// readinessTriggers tries each sign, alone and with a poll, a time-out or refiring.
func (h habits) readinessTriggers(hasManifests bool) []plan.Trigger {
	timeouts := h.waits(h.landed, 75, 95, 100)
	if len(timeouts) == 0 {
		timeouts = []calendar.Span{roundUp(Percentile(h.landed, 50))}
	}

	// A poll is for a source whose notifications get lost. For days it comes every five minutes.
	const pollsPerPeriod = 288
	poll := roundUp(h.periodLength / pollsPerPeriod)

	var triggers []plan.Trigger
	for _, until := range h.signs(hasManifests) {
		triggers = append(triggers,
			plan.Trigger{Until: until},
			plan.Trigger{Until: until, Refire: true},
			plan.Trigger{Until: until, Poll: poll},
		)
		for _, timeout := range timeouts {
			triggers = append(triggers,
				plan.Trigger{Until: until, Timeout: &timeout, OnTimeout: plan.Run},
				plan.Trigger{Until: until, Timeout: &timeout, OnTimeout: plan.Run, Refire: true},
			)
		}
	}
	return triggers
}

// sweepTriggers tries intervals that suit the length of a period, each over all periods and over two windows.
func (h habits) sweepTriggers() []plan.Trigger {
	latestChunk := max(Percentile(h.landed, 100), h.periodLength)
	latestRewrite := max(Percentile(h.settled, 100), latestChunk)

	var triggers []plan.Trigger
	intervals := []calendar.Span{
		minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day,
	}
	for _, every := range intervals {
		if every < h.periodLength/48 || every > 7*h.periodLength {
			continue
		}

		// A window of twice the worst that was seen leaves room for worse.
		triggers = append(triggers,
			plan.Trigger{Every: every},
			plan.Trigger{Every: every, Window: roundUp(2*latestChunk + every)},
			plan.Trigger{Every: every, Window: roundUp(2*latestRewrite + every)},
		)
	}
	return triggers
}

// waits returns round spans that cover these percentiles of a sorted list, but none that is too long to be of use.
func (h habits) waits(sorted []calendar.Span, percents ...int) []calendar.Span {
	longest := roundUp(h.longestWait())

	var waits []calendar.Span
	for _, percent := range percents {
		if wait := roundUp(Percentile(sorted, percent)); wait <= longest {
			waits = append(waits, wait)
		}
	}
	return waits
}

// roundUp returns the next span that a person would write.
func roundUp(span calendar.Span) calendar.Span {
	var step calendar.Span
	switch {
	case span <= 5*minute:
		step = minute
	case span <= 30*minute:
		step = 5 * minute
	case span <= 2*hour:
		step = 15 * minute
	case span <= 6*hour:
		step = 30 * minute
	case span <= day:
		step = hour
	case span <= 4*day:
		step = 6 * hour
	default:
		step = day
	}

	steps := (max(span, 0) + step - 1) / step
	return min(steps*step, calendar.MaxSpan)
}
