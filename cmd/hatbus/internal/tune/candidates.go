package tune

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

const (
	minute, hour, day = calendar.Minute, calendar.Hour, calendar.Day
	// maxLookback is past what anyone schedules. A sweep does that job.
	maxLookback = 31
)

// roundUp returns the next span that a person would write.
func roundUp(s calendar.Span) calendar.Span {
	step := day
	for _, rule := range [...][2]calendar.Span{
		{5 * minute, minute}, {30 * minute, 5 * minute}, {2 * hour, 15 * minute}, {6 * hour, 30 * minute}, {day, hour}, {4 * day, 6 * hour},
	} {
		if s <= rule[0] {
			step = rule[1]
			break
		}
	}
	return min((max(s, 0)+step-1)/step*step, calendar.MaxSpan)
}

// around returns round spans that cover those shares of a list, with extra added to each value.
func around(sorted []calendar.Span, extra calendar.Span, percents ...int) []calendar.Span {
	var spans []calendar.Span
	for _, percent := range percents {
		spans = append(spans, roundUp(percentile(sorted, percent)+extra))
	}
	return slices.Compact(spans)
}

// waits returns round spans that cover those shares of a list, but none that is too long to be of use.
func (h habits) waits(sorted []calendar.Span, percents ...int) []calendar.Span {
	longest := roundUp(h.longestWait())
	return slices.DeleteFunc(around(sorted, 0, percents...), func(wait calendar.Span) bool { return wait > longest })
}

// singles returns the triggers of one kind that are worth a try. It may repeat some.
func (h habits) singles(kind plan.TriggerKind, manifests bool) []plan.Trigger {
	switch kind {
	case plan.Schedule:
		return h.schedules()
	case plan.Event:
		return h.events()
	case plan.Readiness:
		return h.readiness(manifests)
	}
	return h.sweeps()
}

func (h habits) schedules() (all []plan.Trigger) {
	onTime := []calendar.Span{0}
	for _, offset := range slices.Concat(onTime, h.waits(h.landed, 50, 75, 90, 95, 99, 100), h.waits(h.settled, 90, 100)) {
		all = append(all, plan.Trigger{Offset: offset})
	}

	reaches := []calendar.Span{
		percentile(h.landed, 95), percentile(h.landed, 99), percentile(h.landed, 100),
		percentile(h.settled, 95), percentile(h.settled, 100),
	}
	for _, offset := range slices.Concat(onTime, h.waits(h.landed, 50, 90)) {
		for _, reach := range slices.Concat([]calendar.Span{offset + 1}, reaches) {
			if periods := int((reach - offset + h.length - 1) / h.length); periods > 0 {
				all = append(all, plan.Trigger{Offset: offset, Lookback: min(periods, maxLookback)})
			}
		}
	}
	return all
}

func (h habits) events() []plan.Trigger {
	all := []plan.Trigger{{}}
	if len(h.gaps) == 0 {
		// Repeated notifications are all that a quiet period could still save.
		return append(all, plan.Trigger{Quiet: minute})
	}
	// A quiet period must be longer than the gaps that it is to bridge. The fixed ones fill in where the gaps' percentiles lie far apart.
	quiets := around(h.gaps, 1, 10, 25, 50, 75, 90, 95, 99, 100)
	for _, quiet := range slices.Concat(quiets, []calendar.Span{minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day}) {
		if quiet <= min(quiets[len(quiets)-1], max(h.length, 2*hour)) {
			all = append(all, plan.Trigger{Quiet: quiet})
		}
	}
	return all
}

func (h habits) readiness(manifests bool) (all []plan.Trigger) {
	signs := []plan.Until{{Sign: plan.Marker}, {Sign: plan.Watermark}}
	if manifests {
		signs = slices.Insert(signs, 1, plan.Until{Sign: plan.Manifest})
	}
	for _, percent := range []int{0, 50} {
		signs = append(signs, plan.Until{Chunks: int64(max(percentile(h.chunks, percent), 1))})
	}

	timeouts := h.waits(h.landed, 75, 95, 100)
	if len(timeouts) == 0 {
		timeouts = around(h.landed, 0, 50)
	}
	for _, until := range slices.Compact(signs) {
		// The poll is for sources whose notifications get lost.
		all = append(all, plan.Trigger{Until: until}, plan.Trigger{Until: until, Refire: true}, plan.Trigger{Until: until, Poll: roundUp(h.length / 288)})
		for _, timeout := range timeouts {
			waits := plan.Trigger{Until: until, Timeout: &timeout, OnTimeout: plan.Run}
			refires := waits
			refires.Refire = true
			all = append(all, waits, refires)
		}
	}
	return all
}

func (h habits) sweeps() (all []plan.Trigger) {
	// A window of twice the worst seen leaves room for worse.
	worst := max(percentile(h.landed, 100), h.length)
	for _, every := range []calendar.Span{5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day} {
		if every < h.length/48 || every > 7*h.length {
			continue
		}
		all = append(all, plan.Trigger{Every: every})
		for _, reach := range []calendar.Span{worst, max(worst, percentile(h.settled, 100))} {
			all = append(all, plan.Trigger{Every: every, Window: roundUp(2*reach + every)})
		}
	}
	return all
}
