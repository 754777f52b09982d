package files

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

const (
	secondsADay = 24 * 60 * 60
	// julianEpoch is the Julian day of 1970-01-01.
	julianEpoch = 2440588
)

// renderer appends the text of a value that is not NULL.
type renderer func(out []byte, v parquet.Value) []byte

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func renderBytes(out []byte, v parquet.Value) []byte   { return append(out, v.ByteArray()...) }
func renderBinary(out []byte, v parquet.Value) []byte  { return engine.AppendBinary(out, v.ByteArray()) }
func renderBoolean(out []byte, v parquet.Value) []byte { return strconv.AppendBool(out, v.Boolean()) }
func renderSigned(out []byte, v parquet.Value) []byte  { return strconv.AppendInt(out, signed(v), 10) }
func renderDouble(out []byte, v parquet.Value) []byte  { return engine.AppendFloat(out, v.Double(), 64) }

func renderFloat(out []byte, v parquet.Value) []byte {
	return engine.AppendFloat(out, float64(v.Float()), 32)
}

func renderFloat16(out []byte, v parquet.Value) []byte {
	return engine.AppendFloat(out, shortestHalf(binary.LittleEndian.Uint16(v.ByteArray())), 64)
}

func renderUnsigned(out []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(out, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(out, v.Uint64(), 10)
}

func renderUUID(out []byte, v parquet.Value) []byte {
	rest := v.ByteArray()
	for _, length := range [...]int{4, 2, 2, 2} {
		out, rest = append(hex.AppendEncode(out, rest[:length]), '-'), rest[length:]
	}
	return hex.AppendEncode(out, rest)
}

// shortestHalf returns the decimal with the fewest digits that rounds to a 16-bit float.
func shortestHalf(bits uint16) float64 {
	const signBit, infinity = 0x8000, 0x7c00
	magnitude := func(bits uint16) float64 {
		if exponent := int(bits >> 10); exponent > 0 {
			return math.Ldexp(float64(bits&0x3ff|0x400), exponent-25)
		}
		return math.Ldexp(float64(bits), -24)
	}
	switch {
	case bits >= signBit:
		return -shortestHalf(bits - signBit)
	case bits > infinity:
		return math.NaN()
	case bits == infinity:
		return math.Inf(1)
	case bits == 0:
		return 0
	}
	exact := magnitude(bits)
	low, high := (magnitude(bits-1)+exact)/2, (exact+magnitude(bits+1))/2
	var text [32]byte
	for decimals := 0; ; decimals++ {
		// At a power of two the interval is lopsided, and its middle may round to a decimal inside it where exact does not.
		for _, near := range [...]float64{exact, (low + high) / 2} {
			short, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], near, 'e', decimals, 64)), 64)
			if low < short && short < high || bits%2 == 0 && (short == low || short == high) {
				return short
			}
		}
	}
}

func decimalRenderer(scale int) renderer {
	var wide, modulus big.Int
	return func(out []byte, v parquet.Value) []byte {
		start := len(out)
		if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
			return placePoint(strconv.AppendInt(out, signed(v), 10), start, scale)
		}
		bytes := v.ByteArray()
		if wide.SetBytes(bytes); len(bytes) > 0 && bytes[0] >= 0x80 {
			wide.Sub(&wide, modulus.Lsh(modulus.SetInt64(1), uint(8*len(bytes))))
		}
		if wide.IsInt64() {
			return placePoint(strconv.AppendInt(out, wide.Int64(), 10), start, scale)
		}
		return placePoint(wide.Append(out, 10), start, scale)
	}
}

// placePoint divides the integer that is written from start on by 10^scale.
func placePoint(out []byte, start, scale int) []byte {
	if scale == 0 {
		return out
	}
	if out[start] == '-' {
		start++
	}
	for len(out)-start <= scale {
		out = slices.Insert(out, start, '0')
	}
	return slices.Insert(out, len(out)-scale, '.')
}

// instantStyle says whether a column's instants are in UTC or have no zone, and whether its old ones are Julian.
type instantStyle struct{ utc, julian bool }

// append uses RFC 3339 because the time package has a fast path for it.
func (s instantStyle) append(out []byte, at time.Time) []byte {
	at = at.UTC()
	if s.julian && at.Before(gregorianStart) {
		out = at.AppendFormat(appendJulianDate(out, at), "T15:04:05.999999999Z")
	} else {
		out = at.AppendFormat(out, time.RFC3339Nano)
	}

	if s.utc {
		return out
	}
	return out[:len(out)-len("Z")]
}

func dateRenderer(writer parquetWriter) renderer {
	style := instantStyle{julian: writer.julianDates}
	return func(out []byte, v parquet.Value) []byte {
		out = style.append(out, time.Unix(signed(v)*secondsADay, 0))
		return out[:len(out)-len("T00:00:00")]
	}
}

func timestampRenderer(unit time.Duration, style instantStyle) renderer {
	perSecond := int64(time.Second / unit)
	return func(out []byte, v parquet.Value) []byte {
		return style.append(out, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(unit)))
	}
}

// int96Renderer reads a Julian day and its nanoseconds. The type does not say its zone: Spark and Hive mean UTC,
// and Impala means none.
func int96Renderer(writer parquetWriter) renderer {
	style := instantStyle{utc: writer.java, julian: writer.julianInt96}
	return func(out []byte, v parquet.Value) []byte {
		parts := v.Int96()
		julianDay := int64(int32(parts[2]))
		nanoseconds := int64(parts[1])<<32 | int64(parts[0])

		if writer.java && julianDay < 0 && nanoseconds%1000 == 0 {
			// Spark counts microseconds from Julian day 0 in 64 bits, which overflows after the year 287,500.
			// The same arithmetic backwards overflows again, and gives the instant that Spark was given.
			return style.append(out, time.UnixMicro((julianDay-julianEpoch)*secondsADay*1e6+nanoseconds/1000))
		}
		return style.append(out, time.Unix((julianDay-julianEpoch)*secondsADay, nanoseconds))
	}
}

// timeRenderer never wraps around, so that 24:00:00 is not midnight.
func timeRenderer(unit time.Duration, digits int) renderer {
	perSecond := uint64(time.Second / unit)
	return func(out []byte, v parquet.Value) []byte {
		ticks := uint64(signed(v))
		if signed(v) < 0 {
			out, ticks = append(out, '-'), -ticks
		}
		seconds := ticks / perSecond
		out = append(appendPadded(out, seconds/3600, 2), ':')
		out = append(appendPadded(out, seconds/60%60, 2), ':')
		out = append(appendPadded(out, seconds%60, 2), '.')
		return appendPadded(out, ticks%perSecond, digits)
	}
}

func appendPadded(out []byte, n uint64, width int) []byte {
	start := len(out)
	for out = strconv.AppendUint(out, n, 10); len(out)-start < width; {
		out = slices.Insert(out, start, '0')
	}
	return out
}
