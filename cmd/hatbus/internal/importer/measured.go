package importer

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// maxSamples is how many durations of one task a file lists.
const maxSamples = 10

// Duration returns the setting "duration" for a task's measured durations, of which there must be at least one.
// noun says what was measured, such as "attempt".
func Duration(measured []calendar.Span, noun string) Setting {
	sorted := slices.Sorted(slices.Values(measured))
	shortest := Round(sorted[0])
	longest := Round(sorted[len(sorted)-1])

	comment := "measured in " + words.Count(len(sorted), noun)
	if shortest == longest {
		return Setting{Key: "duration", Value: shortest, Comment: comment}
	}
	if len(sorted) > maxSamples {
		comment += fmt.Sprintf(", from %s to %s", shortest, longest)
	}
	return Setting{Key: "duration", Value: Line{{Key: "samples", Value: Samples(sorted)}}, Comment: comment}
}

// Samples returns a few rounded durations, in order, that are distributed as the measured ones are. Each is the mean of
// an equal share of them, so a rare long one still adds to the total what it really added.
func Samples(measured []calendar.Span) []calendar.Span {
	sorted := slices.Sorted(slices.Values(measured))
	count := min(len(sorted), maxSamples)

	// Each duration is taken count times, so that the shares are equal however many durations there are.
	sums := make([]calendar.Span, count)
	for i := range len(sorted) * count {
		sums[i/len(sorted)] += max(sorted[i/count], 0)
	}

	samples := make([]calendar.Span, count)
	for i, sum := range sums {
		samples[i] = Round(sum / calendar.Span(len(sorted)))
	}
	return samples
}

// Round drops the digits of a measured duration that no one would write. It moves one by at most 5%.
func Round(span calendar.Span) calendar.Span {
	var step calendar.Span
	switch {
	case span < 100*calendar.Millisecond:
		return max(span, 0)
	case span < calendar.Second:
		step = 10 * calendar.Millisecond
	case span < 10*calendar.Second:
		step = 100 * calendar.Millisecond
	case span < 10*calendar.Minute:
		step = calendar.Second
	case span < calendar.Hour:
		step = 10 * calendar.Second
	default:
		step = calendar.Minute
	}
	return (span + step/2) / step * step
}

// FailureRate returns the setting "fail" for a task that failed so often, in at least one try. noun says what was
// counted, such as "attempt". The rate has three digits, and is 1 only if every try failed.
func FailureRate(failed, tries int, noun string) Setting {
	exact := float64(failed) / float64(tries)
	rate, _ := strconv.ParseFloat(strconv.FormatFloat(exact, 'g', 3, 64), 64) // it has just been formatted
	if failed < tries {
		rate = min(rate, 0.999)
	}

	comment := fmt.Sprintf("failed in %s of %s", words.Number(failed), words.Count(tries, noun))
	return Setting{Key: "fail", Value: rate, Comment: comment}
}
