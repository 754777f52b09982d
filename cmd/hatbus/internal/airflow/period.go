package airflow

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/dates"
)

// Period says which period an event is for.
type Period struct {
	// Start is an instant in the period. It is the first one, unless Grain is dates.Clock.
	Start time.Time
	// End is zero, unless the producing run covered an interval.
	End time.Time
	// Grain is the length that a label names, and dates.Clock for an instant.
	Grain dates.Grain
	// Basis completes the sentence "The period is taken from …".
	Basis string
}

var (
	// periodKeys are the keys of an event's extra that name a period, the surest first.
	periodKeys = strings.Fields(`period partition partition_key partition_date hour ds day date dt business_date
		data_date month quarter data_interval_start logical_date execution_date ds_nodash`)
	// otherTimes matches the keys whose dates say when something happened, or when a period is over.
	otherTimes = regexp.MustCompile(`(_at|_on|_end|_id|_ts)$|^(ts|end|next|prev)|time|modified|created|updated|arriv`)
)

// Period returns the period that the event is for. It tries the partition key, the keys of the extra that usually name
// a period, any other label or dated path in the extra, and then the run that produced the event. A date with no
// offset is read in zone.
func (e Event) Period(zone *time.Location) (Period, bool) {
	if period, ok := periodOf(e.Partition, zone); ok {
		period.Basis = "the event's partition key"
		return period, true
	}

	texts := map[string]string{}
	collectTexts(e.Extra, texts)
	for _, key := range slices.Concat(periodKeys, slices.Sorted(maps.Keys(texts))) {
		isUsual := slices.Contains(periodKeys, key)
		if !isUsual && otherTimes.MatchString(key) {
			continue
		}
		if period, ok := periodOf(texts[key], zone); ok && (isUsual || period.Grain != dates.Clock) {
			period.Basis = key + " in the event's extra"
			return period, true
		}
	}

	producer := e.Producer
	if producer.IntervalEnd.After(producer.IntervalStart) {
		basis := "the data interval of the run that produced the event"
		return Period{Start: producer.IntervalStart, End: producer.IntervalEnd, Basis: basis}, true
	}
	if !producer.Logical.IsZero() {
		return Period{Start: producer.Logical, Basis: "the logical date of the run that produced the event"}, true
	}
	return Period{}, false
}

// collectTexts gathers the strings of an object and of the objects inside it, by their keys in lower case. An outer key
// hides an inner one.
func collectTexts(object map[string]any, texts map[string]string) {
	keys := slices.Sorted(maps.Keys(object))
	for _, key := range keys {
		if inner, ok := object[key].(map[string]any); ok {
			collectTexts(inner, texts)
		}
	}
	for _, key := range keys {
		if text, ok := object[key].(string); ok {
			texts[strings.ToLower(key)] = text
		}
	}
}

// periodOf reads a label, a time, or a path with a date in it.
func periodOf(text string, zone *time.Location) (Period, bool) {
	if text == "" {
		return Period{}, false
	}
	stamp, err := dates.ParseLabel(text)
	if err != nil {
		label, err := dates.InPath(text, "")
		if err != nil {
			return Period{}, false
		}
		stamp = label.Stamp
	}
	if stamp.CheckYear() != nil {
		return Period{}, false
	}
	return Period{Start: calendar.Instant(stamp, zone).UTC(), Grain: stamp.Grain}, true
}
