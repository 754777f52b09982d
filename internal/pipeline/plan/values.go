package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// The settings in this file have a short form, which is one word, and a long
// form, which is a mapping.

// Spread is a fixed span, a log-normal distribution of spans, or some measured spans that are all as likely.
type Spread struct {
	Median  calendar.Span   `yaml:"median,omitempty" doc:"Half of the draws are shorter."`
	P95     calendar.Span   `yaml:"p95,omitempty" doc:"95% of the draws are shorter."`
	Samples []calendar.Span `yaml:"samples,omitempty,flow" doc:"Measured durations, of which each draw picks one."`
}

// UnmarshalText reads the short form.
func (s *Spread) UnmarshalText(text []byte) error {
	*s = Spread{}
	err := s.Median.UnmarshalText(text)
	s.P95 = s.Median
	return err
}

// MarshalYAML writes the shortest form.
func (s Spread) MarshalYAML() (any, error) {
	if s.Fixed() {
		return s.Median, nil
	}
	type long Spread
	return long(s), nil
}

// Fixed reports whether every draw is the median.
func (s Spread) Fixed() bool { return s.P95 == s.Median && len(s.Samples) == 0 }

// IsZero reports whether every draw is no time at all.
func (s Spread) IsZero() bool { return s.Fixed() && s.Median == 0 }

// Shortest returns a span that no draw is below.
func (s Spread) Shortest() calendar.Span {
	switch {
	case len(s.Samples) > 0:
		return slices.Min(s.Samples)
	case s.Fixed():
		return s.Median
	}
	return 0
}

// Typical returns the median of the draws.
func (s Spread) Typical() calendar.Span {
	if len(s.Samples) == 0 {
		return s.Median
	}
	return slices.Sorted(slices.Values(s.Samples))[len(s.Samples)/2]
}

// Draw uses up one draw, also when s is fixed, so that changing one setting
// moves no other. Spans of a minute or more come in whole seconds.
func (s Spread) Draw(from *random.Stream) calendar.Span {
	if s.Fixed() {
		from.Float()
		return s.Median
	}
	if len(s.Samples) > 0 {
		return s.Samples[int(from.Float()*float64(len(s.Samples)))]
	}

	span := calendar.Span(min(from.LogNormal(float64(s.Median), float64(s.P95)), float64(calendar.MaxSpan)))
	if span >= calendar.Minute {
		span -= span % calendar.Second
	}
	return span
}

// Range is a fixed count, or counts that are all as likely.
type Range struct {
	Min int64 `yaml:"min" range:"0.." doc:"The lowest."`
	Max int64 `yaml:"max" required:"true" range:"0.." doc:"The highest."`
}

// UnmarshalText reads the short form.
func (r *Range) UnmarshalText(text []byte) error {
	count, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a count: write a whole number, or {min: 1, max: 4}", text)
	}
	*r = Range{Min: count, Max: count}
	return nil
}

// MarshalYAML writes the shortest form.
func (r Range) MarshalYAML() (any, error) {
	if r.Min == r.Max {
		return r.Min, nil
	}
	type long Range
	return long(r), nil
}

// Margin is a watermark's overlap: a span for a timestamp, a count for a sequence.
type Margin struct {
	Span  calendar.Span `yaml:"-"`
	Count int64         `yaml:"-"`
}

// UnmarshalText reads either.
func (m *Margin) UnmarshalText(text []byte) error {
	*m = Margin{}
	if count, err := strconv.ParseUint(string(text), 10, 48); err == nil {
		m.Count = int64(count)
		return nil
	}
	return m.Span.UnmarshalText(text)
}

// MarshalYAML writes whichever is set.
func (m Margin) MarshalYAML() (any, error) {
	if m.Count > 0 {
		return m.Count, nil
	}
	return m.Span, nil
}
