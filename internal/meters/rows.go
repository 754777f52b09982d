// Package meters is the built-in data set: fictional water meters, the stages
// that turn their readings into a summary, and the checks on the outcome.
package meters

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/keyed"
)

// Subscriber numbers a meter from zero. With the period that a row is filed
// under, it is the row's key.
type Subscriber int32

func (s Subscriber) String() string { return "A" + strconv.Itoa(int(s) + 1001)[1:] }

// MaxSubscribers is the most that three digits can name.
const MaxSubscribers = 999

// ParseSubscriber reads a name such as A001.
func ParseSubscriber(name string) (Subscriber, error) {
	digits, ok := strings.CutPrefix(name, "A")
	number, err := strconv.Atoi(digits)
	if !ok || err != nil || number < 1 || number > MaxSubscribers {
		return 0, fmt.Errorf("%q is not a subscriber: write A001 to A%d", name, MaxSubscribers)
	}
	return Subscriber(number - 1), nil
}

// Region indexes regionNames.
type Region uint8

const (
	knownRegions = 5
	// Stray is a region that does not exist.
	Stray Region = knownRegions
)

var (
	regionNames = [...]string{"dogu", "bati", "kuzey", "guney", "merkez", "bilinmeyen"}
	typeNames   = [...]string{"mesken", "isyeri"}
)

func (r Region) String() string { return regionNames[r] }

// Next returns the region after r in the list, which wraps.
func (r Region) Next() Region { return (r + 1) % knownRegions }

// Measure is a row without its key. It is small and holds no pointer, because
// a sweep moves millions of them a second.
type Measure struct {
	// Index is the meter's reading, or in a consumption row the m³ used.
	Index  int32
	Region Region
	Type   uint8
	// Blank means that the unit is missing, and Garbled that the index is no number.
	Blank, Garbled bool
}

// Reading is one row.
type Reading = keyed.Row[Subscriber, Measure]

// Rows is rows of one period, sorted by subscriber. They are never changed once made.
type Rows []Reading

func appendMeasure(text []byte, m Measure) []byte {
	text = append(append(text, m.Region.String()...), ',')
	text = append(append(text, typeNames[m.Type]...), ',')
	text = strconv.AppendInt(text, int64(m.Index), 10)
	if m.Garbled {
		text = append(text, '?')
	}
	if m.Blank {
		return append(text, ',')
	}
	return append(text, ",m3"...)
}

func parseReading(subscriber, measure string) (Reading, error) {
	region, rest, _ := strings.Cut(measure, ",")
	kind, rest, _ := strings.Cut(rest, ",")
	index, unit, _ := strings.Cut(rest, ",")
	index, garbled := strings.CutSuffix(index, "?")
	key, err := ParseSubscriber(subscriber)
	if err != nil {
		return Reading{}, err
	}
	value, err := strconv.ParseInt(index, 10, 32)
	regionAt, typeAt := slices.Index(regionNames[:], region), slices.Index(typeNames[:], kind)
	if err != nil || regionAt < 0 || typeAt < 0 {
		return Reading{}, fmt.Errorf("%q is not a meter reading", measure)
	}
	return Reading{Key: key, Value: Measure{int32(value), Region(regionAt), uint8(typeAt), unit == "", garbled}}, nil
}

// MarshalText writes rows as they travel: "A001,merkez,isyeri,55049,m3 A002,…".
func (rows Rows) MarshalText() ([]byte, error) {
	text := make([]byte, 0, 28*len(rows))
	for i, row := range rows {
		if i > 0 {
			text = append(text, ' ')
		}
		text = appendMeasure(append(append(text, row.Key.String()...), ','), row.Value)
	}
	return text, nil
}

// UnmarshalText reads what MarshalText wrote.
func (rows *Rows) UnmarshalText(text []byte) error {
	*rows = nil
	for field := range strings.FieldsSeq(string(text)) {
		subscriber, measure, _ := strings.Cut(field, ",")
		row, err := parseReading(subscriber, measure)
		if err != nil {
			return err
		}
		*rows = append(*rows, row)
	}
	return nil
}
