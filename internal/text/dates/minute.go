package dates

import (
	"regexp"
	"time"
)

var (
	// minuteKey is a partition of minutes, anywhere in a path.
	minuteKey = regexp.MustCompile(`(?:^|[/_])(?:minute|min|mi)=([0-5]?\d)(?:[/.]|$)`)
	// minuteBelowHour is the folder or the file right below an hour: 15/, 15.csv, m=15/ or mm=15/.
	minuteBelowHour = regexp.MustCompile(`^/(?:mm?=([0-5]?\d)|([0-5]\d))(?:[/.]|$)`)
	digitRuns       = regexp.MustCompile(`\d{10,}`)
)

// MinuteInPath returns what [InPath] does, down to the minute. If the path names an hour, the minute may stand in a
// partition, in a name right below the hour, or in another date of the same hour.
func MinuteInPath(path, shared string) (Label, error) {
	path = normalize(path)
	keys := readKeys(path)
	all := append(findDates(nil, path, 0), unixMinutes(path)...)
	all = withKeys(all, &keys, shared)

	label, err := choose(all)
	switch {
	case err != nil:
	case label.Grain == Clock:
		label.Stamp = withMinute(label.Stamp, path, all)
	case label.HasFiner && label.Finer.Grain == Clock:
		label.Finer = withMinute(label.Finer, path, all)
	}
	return label, err
}

// unixMinutes finds the Unix times on a whole minute that findDates takes for times of writing.
func unixMinutes(path string) []candidate {
	var found []candidate
	for _, span := range digitRuns.FindAllStringIndex(path, -1) {
		m := grammar{inPath: true}.scan(path[span[0]:])
		if m.err == nil && m.spelling == unixTime && !isRound(m.Stamp) && m.Time%time.Minute == 0 {
			found = append(found, candidate{Label: m.Label, rank: weakDate, end: span[1]})
		}
	}
	return found
}

// withMinute adds to a whole hour the minute that the rest of its path gives.
func withMinute(hour Stamp, path string, all []candidate) Stamp {
	if hour.Time%time.Hour != 0 {
		return hour
	}

	digits := minuteKey.FindStringSubmatch(path)
	if digits != nil {
		hour.Time += time.Duration(number(digits[1])) * time.Minute
		return hour
	}
	for _, c := range all {
		digits := minuteBelowHour.FindStringSubmatch(path[c.end:])
		if digits != nil && c.Stamp == hour {
			hour.Time += time.Duration(number(digits[1]+digits[2])) * time.Minute
			return hour
		}
	}

	for _, c := range all {
		for _, stamp := range []Stamp{c.Stamp, c.Finer} {
			if c.err == nil && c.rank > timeOfWriting && stamp != hour && sameHour(stamp, hour) {
				return stamp
			}
		}
	}
	return hour
}
