package plan

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// The settings in this file have a short form, which is one word, and a long
// form, which is a mapping.

// Spread is a fixed span, or a log-normal distribution of spans.
type Spread struct {
	Median calendar.Span `yaml:"median" required:"true" doc:"Half of the draws are shorter."`
	P95    calendar.Span `yaml:"p95" required:"true" doc:"95% of the draws are shorter."`
}

// UnmarshalText reads the short form.
func (s *Spread) UnmarshalText(text []byte) error {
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
func (s Spread) Fixed() bool { return s.P95 == s.Median }

// Draw uses up one draw, also when s is fixed, so that changing one setting
// moves no other. Spans of a minute or more come in whole seconds.
func (s Spread) Draw(from *random.Stream) calendar.Span {
	if s.Fixed() {
		from.Float()
		return s.Median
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

// Until is a readiness trigger's condition: a sign, or one of three counts.
// The zero value is the manifest.
type Until struct {
	Sign   Sign  `yaml:"-"`
	Rows   int64 `yaml:"rows,omitempty" range:"1.." doc:"Rows, summed over the sources."`
	Bytes  int64 `yaml:"bytes,omitempty" range:"1.." doc:"Bytes, summed over the sources."`
	Chunks int64 `yaml:"chunks,omitempty" range:"1.." doc:"Chunks, summed over the sources."`
}

// Sign is how a source shows that a period is complete.
type Sign string

// The values of Sign.
const (
	Manifest  Sign = "manifest"
	Marker    Sign = "marker"
	Watermark Sign = "watermark"
)

// UnmarshalText reads the short form.
func (u *Until) UnmarshalText(text []byte) error {
	*u = Until{Sign: Sign(text)}
	switch u.Sign {
	case Manifest, Marker, Watermark:
		return nil
	case "rows", "bytes", "chunks":
		return errors.New("give the count too, as in {" + string(text) + ": 200}")
	}

	known := []string{"manifest", "marker", "watermark", "{rows: N}", "{bytes: N}", "{chunks: N}"}
	return fmt.Errorf("%q is nothing to wait for: %s", text, suggest.Hint(string(text), known))
}

// MarshalYAML writes the form that was read.
func (u Until) MarshalYAML() (any, error) {
	if u.Sign != "" {
		return u.Sign, nil
	}
	type long Until
	return long(u), nil
}
