package files

import (
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
)

const (
	secondsADay = 24 * 60 * 60
	// julianEpoch is the Julian day of 1970-01-01.
	julianEpoch = 2440588
)

// instantStyle says whether a column's instants are in UTC or have no zone, and whether its old ones are Julian.
type instantStyle struct {
	utc    bool
	julian bool
}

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
			out = append(out, '-')
			ticks = -ticks
		}

		seconds := ticks / perSecond
		out = appendPadded(out, seconds/3600, 2)
		out = append(out, ':')
		out = appendPadded(out, seconds/60%60, 2)
		out = append(out, ':')
		out = appendPadded(out, seconds%60, 2)
		out = append(out, '.')
		return appendPadded(out, ticks%perSecond, digits)
	}
}

func appendPadded(out []byte, n uint64, width int) []byte {
	start := len(out)
	out = strconv.AppendUint(out, n, 10)
	for len(out)-start < width {
		out = slices.Insert(out, start, '0')
	}
	return out
}
