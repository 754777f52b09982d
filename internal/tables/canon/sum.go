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
	// Most sums stay within units × 10^-scale. What does not fit there goes to overflow.
	units    int64
	scale    int32
	overflow *overflow
}

// overflow is a decimal of any size, units × 10^-scale, and a count each of NaN, Infinity and -Infinity.
type overflow struct {
	units     big.Int
	scale     int32
	nonFinite map[string]int64
}

const (
	// A term of this many digits, added to a sum within maxUnits, cannot overflow.
	maxDigits = 17
	maxUnits  = 1 << 62
)

func (s *Sum) hasRoom() bool { return -maxUnits < s.units && s.units < maxUnits }

// Add adds a number, or with a sign of -1 takes it out again.
func (s *Sum) Add(number []byte, sign int64) {
	if !isDigit(number[len(number)-1]) {
		s.needOverflow().nonFinite[string(number)] += sign
		return
	}
	if number[0] == '-' {
		number = number[1:]
		sign = -sign
	}

	var units int64
	var scale int32
	digitCount := len(number)
	for i, b := range number {
		if b == '.' {
			digitCount--
			scale = int32(len(number) - 1 - i)
			continue
		}
		units = units*10 + int64(b-'0')
	}

	padding := int(max(s.scale-scale, 0))
	if digitCount+padding > maxDigits {
		var large big.Int
		large.SetString(string(bytes.Replace(number, []byte("."), nil, 1)), 10)
		large.Mul(&large, big.NewInt(sign))
		s.needOverflow().add(&large, scale)
		return
	}

	if scale > s.scale || !s.hasRoom() {
		if s.units != 0 {
			s.needOverflow().add(big.NewInt(s.units), s.scale)
		}
		s.units = 0
		s.scale = max(s.scale, scale)
	}
	for range padding {
		units *= 10
	}
	s.units += sign * units
}

func (s *Sum) needOverflow() *overflow {
	if s.overflow == nil {
		s.overflow = &overflow{nonFinite: map[string]int64{}}
	}
	return s.overflow
}

// add adds units × 10^-scale.
func (o *overflow) add(units *big.Int, scale int32) {
	if scale > o.scale {
		o.units.Mul(&o.units, powerOfTen(scale-o.scale))
		o.scale = scale
	}
	term := powerOfTen(o.scale - scale)
	term.Mul(term, units)
	o.units.Add(&o.units, term)
}

func powerOfTen(exponent int32) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// String returns the sum of the finite numbers, in canonical form.
func (s *Sum) String() string {
	units := strconv.AppendInt(nil, s.units, 10)
	scale := s.scale
	if s.overflow != nil {
		var total overflow
		total.add(big.NewInt(s.units), s.scale)
		total.add(&s.overflow.units, s.overflow.scale)
		units = total.units.Append(nil, 10)
		scale = total.scale
	}

	units, negative := bytes.CutPrefix(units, []byte("-"))
	whole, fraction := shiftPoint(units, nil, -int(scale))
	return string(appendDecimal(nil, negative, whole, fraction))
}

// NonFinite counts each of NaN, Infinity and -Infinity that was added.
func (s *Sum) NonFinite() map[string]int64 {
	if s.overflow == nil {
		return nil
	}
	maps.DeleteFunc(s.overflow.nonFinite, func(_ string, count int64) bool { return count == 0 })
	return s.overflow.nonFinite
}

// HashSum adds SHA-256 hashes, read big-endian, modulo 2²⁵⁶. Unlike XOR, it tells a row twice from none.
type HashSum [4]uint64

// Add adds a hash, or with a sign of -1 takes it out again.
func (h *HashSum) Add(hash *[32]byte, sign int64) {
	var carry uint64
	for i := len(h) - 1; i >= 0; i-- {
		word := binary.BigEndian.Uint64(hash[8*i:])
		if sign > 0 {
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
