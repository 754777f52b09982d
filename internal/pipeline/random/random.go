// Package random holds the seeded generators. Their sequences are part of
// every stored scenario's meaning, so they are spelled out here and never change.
package random

import "math"

// Word is the 32-bit generator that the water-meter data is defined by.
type Word uint32

// NewWord scrambles a seed, so that neighbouring seeds give unrelated draws.
func NewWord(x uint32) Word {
	x = (x ^ x>>16) * 2246822507
	x = (x ^ x>>13) * 3266489909
	return Word(x ^ x>>16)
}

func (w *Word) next() uint64 {
	*w = *w*1664525 + 1013904223
	return uint64(*w)
}

// Float draws from [0, 1).
func (w *Word) Float() float64 { return float64(w.next()) / (1 << 32) }

// Below draws from 0 to n-1. It equals ⌊n × Float()⌋.
func (w *Word) Below(n int) int { return int(w.next() * uint64(n) >> 32) }

// Stream is a SplitMix64 generator that is split by purpose: what one branch
// draws moves nothing in another.
type Stream uint64

// Split returns the branch for a number.
func (s Stream) Split(key int64) Stream {
	s ^= Stream(key)
	return Stream(s.next())
}

// Named returns the branch for a name.
func (s Stream) Named(name string) Stream {
	for _, b := range []byte(name) {
		s = s.Split(int64(b))
	}
	return s.Split(-1)
}

func (s *Stream) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Float draws from (0, 1).
func (s *Stream) Float() float64 { return (float64(s.next()>>12) + 0.5) / (1 << 52) }

// Chance is true with probability p. It uses up one draw, whatever p is.
func (s *Stream) Chance(p float64) bool { return s.Float() < p }

// Between draws from low to high, both included.
func (s *Stream) Between(low, high int64) int64 {
	return low + int64(s.next()%(uint64(high-low)+1))
}

// LogNormal draws from the log-normal distribution with that median and 95th percentile.
func (s *Stream) LogNormal(median, p95 float64) float64 {
	return median * math.Pow(p95/median, math.Erfinv(2*s.Float()-1)/math.Erfinv(0.9))
}
