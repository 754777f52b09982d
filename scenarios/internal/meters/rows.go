package meters

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

// Subscriber numbers a meter from zero. With the period that a row is filed
// under, it is the row's key.
type Subscriber int32

// String returns a name such as A001. Adding 1,000 and dropping its first digit pads the number with zeros.
func (s Subscriber) String() string { return "A" + strconv.Itoa(1000 + int(s) + 1)[1:] }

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
	// The regions are east, west, north, south, centre and unknown. The types are home and business.
	regionNames = [...]string{"dogu", "bati", "kuzey", "guney", "merkez", "bilinmeyen"}
	typeNames   = [...]string{"mesken", "isyeri"}
)

func (r Region) String() string { return regionNames[r] }

// Next returns the region after r in the list, which wraps.
func (r Region) Next() Region { return (r + 1) % knownRegions }

// Measure is a row without its key, in one word: the index, and below it three
// flags and the region. A batch of trials moves tens of millions of rows a second, and
// with a struct of small fields it spent a third of its time putting them together.
type Measure int32

const (
	regionMask Measure = 1<<3 - 1
	// Business is the type isyeri; without it the type is mesken.
	Business Measure = 1 << 3
	// Blank means that the unit is missing.
	Blank Measure = 1 << 4
	// Garbled means that the index is no number.
	Garbled Measure = 1 << 5

	indexShift = 6
	indexBits  = 32 - indexShift
)

// Index is the meter's reading, or in a consumption row the m³ used.
func (m Measure) Index() int32 { return int32(m >> indexShift) }

// Plus returns m with its index moved.
func (m Measure) Plus(amount int32) Measure { return m + Measure(amount)<<indexShift }

// Region returns where the meter is.
func (m Measure) Region() Region { return Region(m & regionMask) }

// In returns m in another region.
func (m Measure) In(r Region) Measure { return m&^regionMask | Measure(r) }

// Is reports whether m has a flag.
func (m Measure) Is(flag Measure) bool { return m&flag != 0 }

// Reading is one row.
type Reading = keyed.Row[Subscriber, Measure]

// Rows is rows of one period, sorted by subscriber. They are never changed once made.
type Rows []Reading

func appendMeasure(text []byte, m Measure) []byte {
	text = append(text, m.Region().String()...)
	text = append(text, ',')
	text = append(text, typeNames[count(m.Is(Business))]...)
	text = append(text, ',')

	text = strconv.AppendInt(text, int64(m.Index()), 10)
	if m.Is(Garbled) {
		text = append(text, '?')
	}
	if m.Is(Blank) {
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
	value, err := strconv.ParseInt(index, 10, indexBits)
	regionAt := slices.Index(regionNames[:], region)
	typeAt := slices.Index(typeNames[:], kind)
	if err != nil || regionAt < 0 || typeAt < 0 {
		return Reading{}, fmt.Errorf("%q is not a meter reading", measure)
	}

	flags := Measure(typeAt) * Business
	if unit == "" {
		flags |= Blank
	}
	if garbled {
		flags |= Garbled
	}
	return Reading{Key: key, Value: flags.In(Region(regionAt)).Plus(int32(value))}, nil
}

// MarshalText writes rows as they travel: "A001,merkez,isyeri,55049,m3 A002,…".
func (rows Rows) MarshalText() ([]byte, error) {
	text := make([]byte, 0, 28*len(rows))
	for i, row := range rows {
		if i > 0 {
			text = append(text, ' ')
		}
		text = append(text, row.Key.String()...)
		text = append(text, ',')
		text = appendMeasure(text, row.Value)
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
