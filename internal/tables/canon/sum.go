package canon

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"math/big"
	"math/bits"
	"strconv"
)

// Sum adds canonical numbers exactly. The zero value is zero.
type Sum struct {
	// Most sums never leave units × 10^-scale. What does not fit there goes to rest.
	units int64
	scale int32
	rest  *rest
}

type rest struct {
	units big.Int
	scale int32
	// nonFinite counts NaN, Infinity and -Infinity.
	nonFinite map[string]int64
}

const (
	// A term of this many digits, added to a sum within maxUnits, cannot overflow.
	maxDigits = 17
	maxUnits  = 1 << 62
)

// Add adds a number, or with a sign of -1 takes it out again.
func (s *Sum) Add(number []byte, sign int64) {
	if !isDigit(number[len(number)-1]) {
		s.more().nonFinite[string(number)] += sign
		return
	}
	if number[0] == '-' {
		number, sign = number[1:], -sign
	}
	var units int64
	count, scale := len(number), int32(0)
	for i, b := range number {
		if b == '.' {
			count, scale = count-1, int32(len(number)-1-i)
		} else {
			units = units*10 + int64(b-'0')
		}
	}
	if count+int(max(s.scale-scale, 0)) > maxDigits {
		var large big.Int
		large.SetString(string(bytes.Replace(number, []byte("."), nil, 1)), 10)
		s.more().add(large.Mul(&large, big.NewInt(sign)), scale)
		return
	}
	if scale > s.scale || s.units > maxUnits || s.units < -maxUnits {
		if s.units != 0 {
			s.more().add(big.NewInt(s.units), s.scale)
		}
		s.units, s.scale = 0, max(s.scale, scale)
	}
	for ; scale < s.scale; scale++ {
		units *= 10
	}
	s.units += sign * units
}

func (s *Sum) more() *rest {
	if s.rest == nil {
		s.rest = &rest{nonFinite: map[string]int64{}}
	}
	return s.rest
}

// add may change units.
func (r *rest) add(units *big.Int, scale int32) {
	power := func(n int32) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
	if scale > r.scale {
		r.units.Mul(&r.units, power(scale-r.scale))
		r.scale = scale
	}
	r.units.Add(&r.units, units.Mul(units, power(r.scale-scale)))
}

// String returns the sum of the finite numbers, in canonical form.
func (s *Sum) String() string {
	units, scale := strconv.AppendInt(nil, s.units, 10), s.scale
	if s.rest != nil {
		total := new(rest)
		total.add(big.NewInt(s.units), s.scale)
		total.add(new(big.Int).Set(&s.rest.units), s.rest.scale)
		units, scale = total.units.Append(nil, 10), total.scale
	}
	text := []byte("-0")
	units, negative := bytes.CutPrefix(units, text[:1])
	if !negative {
		text = text[1:]
	}
	whole, fraction := shift(units, nil, -int(scale))
	canonical, _ := appendNumber(nil, appendFraction(append(text, whole...), fraction), false, true)
	return string(canonical)
}

// NonFinite counts each of NaN, Infinity and -Infinity that was added.
func (s *Sum) NonFinite() map[string]int64 {
	if s.rest == nil {
		return nil
	}
	maps.DeleteFunc(s.rest.nonFinite, func(_ string, count int64) bool { return count == 0 })
	return s.rest.nonFinite
}

// HashSum adds SHA-256 hashes, read big-endian, modulo 2²⁵⁶. Unlike XOR, it tells a row twice from none.
type HashSum [4]uint64

// Add adds a hash, or with a sign of -1 takes it out again.
func (h *HashSum) Add(hash *[32]byte, sign int64) {
	var carry uint64
	for i := len(h) - 1; i >= 0; i-- {
		if word := binary.BigEndian.Uint64(hash[8*i:]); sign > 0 {
			h[i], carry = bits.Add64(h[i], word, carry)
		} else {
			h[i], carry = bits.Sub64(h[i], word, carry)
		}
	}
}

func (h *HashSum) String() string {
	var all [32]byte
	for i, word := range h {
		binary.BigEndian.PutUint64(all[8*i:], word)
	}
	return hex.EncodeToString(all[:])
}
