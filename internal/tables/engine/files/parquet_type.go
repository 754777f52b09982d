package files

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
)

// converted gives the logical type that each of the older annotations stands for.
var converted = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8:            &format.StringType{},
	deprecated.Enum:            &format.EnumType{},
	deprecated.Json:            &format.JsonType{},
	deprecated.Bson:            &format.BsonType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{IsAdjustedToUTC: true, Unit: parquet.Millisecond.TimeUnit()},
	deprecated.TimeMicros:      &format.TimeType{IsAdjustedToUTC: true, Unit: parquet.Microsecond.TimeUnit()},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: parquet.Millisecond.TimeUnit()},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: parquet.Microsecond.TimeUnit()},
	deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Int32:           &format.IntType{BitWidth: 32, IsSigned: true},
	deprecated.Int64:           &format.IntType{BitWidth: 64, IsSigned: true},
	deprecated.Uint8:           &format.IntType{BitWidth: 8},
	deprecated.Uint16:          &format.IntType{BitWidth: 16},
	deprecated.Uint32:          &format.IntType{BitWidth: 32},
	deprecated.Uint64:          &format.IntType{BitWidth: 64},
}

// describeParquet returns no renderer for a column that cannot be read. It goes
// by the schema's own element, since the library drops an annotation that it finds odd.
func describeParquet(node *parquet.Column, element *format.SchemaElement, writer parquetWriter) (engine.ScanColumn, renderer) {
	logical, older := element.LogicalType.Value, element.ConvertedType
	switch {
	case logical != nil || !older.Valid:
	case older.V == deprecated.Decimal:
		logical = &format.DecimalType{Precision: element.Precision.V, Scale: element.Scale.V}
	default:
		logical = converted[older.V]
	}
	_, null := logical.(*format.NullType)
	switch kind := parquet.Kind(element.Type.V); {
	case !element.Type.Valid && (logical != nil || older.Valid):
		return engine.ScanColumn{Type: canon.Auto, Declared: strings.ToLower(node.Type().String())}, nil
	case !element.Type.Valid:
		return engine.ScanColumn{Type: canon.Auto, Declared: "struct"}, nil
	case node.Repeated():
		return engine.ScanColumn{Type: canon.Auto, Declared: "list"}, nil
	case null:
		return engine.ScanColumn{Type: canon.Auto}, renderBytes
	case node.Type().Kind() != kind || logical == nil && older.Valid:
		return engine.ScanColumn{Type: canon.Auto, Declared: strings.ToLower(node.Type().String())}, nil
	case logical == nil:
		return describePhysical(kind, writer)
	default:
		return describeLogical(logical, kind, int(element.TypeLength.V), writer)
	}
}

func describePhysical(kind parquet.Kind, writer parquetWriter) (engine.ScanColumn, renderer) {
	number := engine.ScanColumn{Type: canon.Number, Declared: strings.ToLower(kind.String())}
	switch kind {
	case parquet.Boolean:
		return engine.ScanColumn{Type: canon.Boolean, Declared: "boolean"}, renderBoolean
	case parquet.Int32, parquet.Int64:
		return number, renderSigned
	case parquet.Float:
		number.FloatBits = 32
		return number, renderFloat
	case parquet.Double:
		number.FloatBits = 64
		return number, renderDouble
	case parquet.Int96:
		return engine.ScanColumn{Type: canon.Instant, Declared: "int96 timestamp", Digits: 9}, int96Renderer(writer)
	default:
		return engine.ScanColumn{Type: canon.Binary, Declared: "binary"}, renderBinary
	}
}

func describeLogical(logical format.LogicalTypeValue, kind parquet.Kind, length int, writer parquetWriter) (engine.ScanColumn, renderer) {
	name := strings.ToLower(logical.String())
	fixed := kind == parquet.FixedLenByteArray
	integer, bytes := kind == parquet.Int32 || kind == parquet.Int64, fixed || kind == parquet.ByteArray
	// fitting refuses an annotation on a physical type that cannot bear it.
	fitting := func(fits bool, column engine.ScanColumn, render renderer) (engine.ScanColumn, renderer) {
		if !fits {
			return engine.ScanColumn{Type: canon.Auto, Declared: name + " as " + strings.ToLower(kind.String())}, nil
		}
		return column, render
	}
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType:
		return fitting(bytes, engine.ScanColumn{Type: canon.Text, Declared: name}, renderBytes)
	case *format.JsonType:
		return fitting(bytes, engine.ScanColumn{Type: canon.JSON, Declared: name}, renderBytes)
	case *format.BsonType:
		return fitting(bytes, engine.ScanColumn{Type: canon.Binary, Declared: name}, renderBinary)
	case *format.UUIDType:
		return fitting(fixed && length == 16, engine.ScanColumn{Type: canon.UUID, Declared: name}, renderUUID)
	case *format.Float16Type:
		return fitting(fixed && length == 2, engine.ScanColumn{Type: canon.Number, Declared: name}, renderFloat16)
	case *format.IntType:
		if t.IsSigned {
			return fitting(integer, engine.ScanColumn{Type: canon.Number, Declared: fmt.Sprint("int", t.BitWidth)}, renderSigned)
		}
		return fitting(integer, engine.ScanColumn{Type: canon.Number, Declared: fmt.Sprint("uint", t.BitWidth)}, renderUnsigned)
	case *format.DecimalType:
		column := engine.ScanColumn{Type: canon.Number, Declared: name, Digits: int(t.Scale)}
		return fitting((integer || bytes) && t.Scale >= 0 && t.Scale <= engine.MaxDigits, column, decimalRenderer(int(t.Scale)))
	case *format.DateType:
		render := withInfinities(writer, math.MaxInt32, dateRenderer(writer))
		return fitting(kind == parquet.Int32, engine.ScanColumn{Type: canon.Date, Declared: name}, render)
	case *format.TimeType:
		unit, digits := unitOf(t.Unit)
		return fitting(integer && digits > 0, engine.ScanColumn{Type: canon.Time, Declared: fmt.Sprintf("time(%d)", digits), Digits: digits}, timeRenderer(unit, digits))
	case *format.TimestampType:
		unit, digits := unitOf(t.Unit)
		column := engine.ScanColumn{Type: canon.Instant, Declared: fmt.Sprintf("timestamp(%d)", digits), Digits: digits}
		if t.IsAdjustedToUTC {
			column.Declared += " in UTC"
		}
		style := instantStyle{utc: t.IsAdjustedToUTC, julian: writer.julianDates && t.IsAdjustedToUTC}
		render := withInfinities(writer, math.MaxInt64, timestampRenderer(unit, style))
		return fitting(kind == parquet.Int64 && digits > 0, column, render)
	}
	return engine.ScanColumn{Type: canon.Auto, Declared: name}, nil
}

// unitOf returns 0 digits for a unit that it does not know.
func unitOf(unit format.TimeUnit) (length time.Duration, digits int) {
	if unit.Value == nil {
		return time.Second, 0
	}
	length = unit.Value.Duration()
	return length, map[time.Duration]int{time.Millisecond: 3, time.Microsecond: 6, time.Nanosecond: 9}[length]
}

// withInfinities reads the two values that DuckDB keeps for them, which are ordinary ones to other writers.
func withInfinities(writer parquetWriter, infinity int64, render renderer) renderer {
	if !writer.duckDB {
		return render
	}
	return func(out []byte, v parquet.Value) []byte {
		switch signed(v) {
		case infinity:
			return append(out, "infinity"...)
		case -infinity:
			return append(out, "-infinity"...)
		}
		return render(out, v)
	}
}
