package calendar

// Series is the instants Origin + k × Every, for every whole k: the times at which a poll or a sweep looks.
type Series struct {
	Origin Time
	Every  Span
}

// AtOrAfter returns the first instant of the series that is not before t.
func (s Series) AtOrAfter(t Time) Time {
	steps := FloorDiv(t.Sub(s.Origin)-1, s.Every) + 1
	return s.Origin.Add(Span(steps) * s.Every)
}

// Count returns how many instants of the series lie from first to last, both included.
func (s Series) Count(first, last Time) int64 {
	count := FloorDiv(last.Sub(s.AtOrAfter(first)), s.Every) + 1
	return int64(max(count, 0))
}
