package files

import (
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
)

// parquetWriter is what a file's footer tells of the habits of the program that wrote it.
type parquetWriter struct {
	// duckDB writes the extreme dates and timestamps for infinity.
	duckDB bool
	// java is parquet-mr, through which Spark and Hive write.
	java bool
	// julianDates and julianInt96 say that Spark wrote dates and timestamps, or those of the type INT96,
	// in the Julian calendar up to 4 October 1582.
	julianDates bool
	julianInt96 bool
}

func describeWriter(footer *format.FileMetaData) parquetWriter {
	w := parquetWriter{
		duckDB: strings.HasPrefix(footer.CreatedBy, "DuckDB"),
		java:   strings.HasPrefix(footer.CreatedBy, "parquet-mr"),
	}
	for _, entry := range footer.KeyValueMetadata {
		switch entry.Key {
		case "org.apache.spark.version":
			var major, minor int
			if _, err := fmt.Sscanf(entry.Value, "%d.%d", &major, &minor); err == nil {
				w.julianDates = w.julianDates || major < 3
				w.julianInt96 = w.julianInt96 || major < 3 || major == 3 && minor == 0
			}
		case "org.apache.spark.legacyDateTime":
			w.julianDates = true
		case "org.apache.spark.legacyINT96":
			w.julianInt96 = true
		}
	}
	return w
}

// gregorianStart is the first day on which Spark's two calendars agree.
var gregorianStart = time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC)

// appendJulianDate appends the date that a day has in the Julian calendar.
func appendJulianDate(out []byte, at time.Time) []byte {
	// In the years 1904 to 1907 both calendars have the same months, and the Julian one is 13 days behind.
	const cycleDays, cycleYears = 4*365 + 1, 4
	cycleStart := time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	days := (at.Truncate(24*time.Hour).Unix()-cycleStart.Unix())/secondsADay - 13

	inCycle := (days%cycleDays + cycleDays) % cycleDays
	year, month, day := cycleStart.AddDate(0, 0, int(inCycle)).Date()
	return fmt.Appendf(out, "%.4d-%02d-%02d", int64(year)+(days-inCycle)/cycleDays*cycleYears, month, day)
}

// codecs are the library's, each wrapped to read pages with no data.
var codecs = func() (all []compress.Codec) {
	for _, codec := range []format.CompressionCodec{
		format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4, format.Lz4Raw,
	} {
		all = append(all, emptyAwareCodec{Codec: parquet.LookupCompressionCodec(codec)})
	}
	return all
}()

// emptyAwareCodec takes no bytes for no data. Spark writes that in a version 2 page which holds only NULLs, though
// it is no valid output of the codec. A page that should have had values still fails, for lack of them.
type emptyAwareCodec struct{ compress.Codec }

// Decode implements compress.Codec.
func (c emptyAwareCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}
