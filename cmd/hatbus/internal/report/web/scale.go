package web

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Scale maps the values from Low to High onto 0 to 1.
type Scale struct {
	Low, High float64
	// Knee, unless it is zero, makes the scale linear within that distance of zero and logarithmic beyond.
	Knee float64
	// margin is the share kept free at each end.
	margin float64
}

// Padded returns the scale with some room at both ends, for the marks that lie there.
func (s Scale) Padded() Scale {
	s.margin = 0.03
	return s
}

// At returns where a value lies. A scale whose ends are equal has every value at its start.
func (s Scale) At(value float64) float64 {
	if s.High == s.Low {
		return 0
	}

	offset := s.bend(value) - s.bend(s.Low)
	extent := s.bend(s.High) - s.bend(s.Low)
	return s.margin + (1-2*s.margin)*offset/extent
}

func (s Scale) bend(value float64) float64 {
	if s.Knee == 0 {
		return value
	}
	return math.Asinh(value / s.Knee)
}

// Tick is a labelled place on an axis, from 0 to 1.
// An axis takes ticks in order of preference, and keeps each that it still has room for.
type Tick struct {
	At    float64
	Label string
}

// Ticks labels those of the values that lie on the scale.
func (s Scale) Ticks(values []float64, label func(float64) string) []Tick {
	var ticks []Tick
	for _, value := range values {
		if s.Low <= value && value <= s.High {
			ticks = append(ticks, Tick{At: s.At(value), Label: label(value)})
		}
	}
	return ticks
}

// Round returns round whole numbers that suit a scale from zero up, the roundest first.
func (s Scale) Round() []float64 {
	values := []float64{0}
	if s.Knee != 0 {
		for _, first := range []float64{1, 5, 2} {
			for value := first; value <= s.High; value *= 10 {
				values = append(values, value)
			}
		}
		return values
	}

	step := roundStep(s.High)
	for value := step; value <= s.High; value += step {
		values = append(values, value)
	}
	return Evenly(values)
}

// roundStep returns the first of 1, 2, 5, 10, 20, 50 and so on that reaches high in a few steps.
func roundStep(high float64) float64 {
	const maxSteps = 8
	factors := []float64{2, 2.5, 2}

	step := 1.0
	for i := 0; high/step > maxSteps; i++ {
		step *= factors[i%len(factors)]
	}
	return step
}

// Evenly orders evenly spaced items so that those that an axis keeps are evenly spaced too:
// every eighth, then every fourth, and so on.
func Evenly[T any](items []T) []T {
	order := make([]uint, len(items))
	for i := range order {
		order[i] = uint(i)
	}

	// An index with more trailing zeros is a multiple of a higher power of two.
	slices.SortStableFunc(order, func(a, b uint) int {
		return cmp.Compare(bits.TrailingZeros(b), bits.TrailingZeros(a))
	})

	sorted := make([]T, len(items))
	for i, index := range order {
		sorted[i] = items[index]
	}
	return sorted
}
