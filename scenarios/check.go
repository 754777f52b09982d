package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// at builds the path of a setting from its keys and indexes.
func at(parts ...any) string {
	path := make([]string, len(parts))
	for i, part := range parts {
		path[i] = fmt.Sprint(part)
	}
	return strings.Join(path, ".")
}

func lastKey(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// oneOf checks a setting that is a word. Left out, it becomes the first of those allowed.
func oneOf[Word ~string](d *draft, path string, word *Word, allowed ...Word) error {
	*word = cmp.Or(*word, allowed[0])
	if slices.Contains(allowed, *word) {
		return nil
	}

	hint := suggest.Hint(string(*word), config.Enum(allowed).Enum)
	return d.Errorf(path, "%s cannot be %.60q: %s", lastKey(path), *word, hint)
}

// between checks a number against its bounds, of which high may be infinite.
func between[N int64 | float64](d *draft, path string, value N, low, high float64) error {
	if low <= float64(value) && float64(value) <= high {
		return nil
	}

	if math.IsInf(high, 1) {
		return d.Errorf(path, "%s is %v: choose %s or more", lastKey(path), value, decimal(low))
	}
	return d.Errorf(path, "%s is %v: choose from %s to %s", lastKey(path), value, decimal(low), decimal(high))
}

// decimal writes a number with no exponent.
func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// checkNumbers checks all the numbers in a part of the file: those with a range tag, the spreads and the ranges.
func (d *draft) checkNumbers(path string, part any) error {
	switch part := part.(type) {
	case plan.Spread:
		return d.checkSpread(path, part)
	case plan.Range:
		return d.checkRange(path, part)
	case plan.Until:
		// A count that is left out is 0, which its range does not allow. checkUntil knows that.
		return nil
	}

	// A nil pointer gives a value of no kind, which is left alone.
	value := reflect.Indirect(reflect.ValueOf(part))
	switch value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			if err := d.checkNumbers(at(path, i), value.Index(i).Interface()); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for _, key := range config.Keys(value.Type()) {
			if err := d.checkKey(path+"."+key.Name, key, key.In(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) checkKey(path string, key config.Key, value reflect.Value) error {
	low, high, hasRange := key.Range()
	switch {
	case hasRange && value.CanInt():
		return between(d, path, value.Int(), low, high)
	case hasRange && value.CanFloat() && low == 0 && high == 1:
		return d.checkChance(path, value.Float())
	case hasRange && value.CanFloat():
		return between(d, path, value.Float(), low, high)
	}
	return d.checkNumbers(path, value.Interface())
}

func (d *draft) checkChance(path string, value float64) error {
	if value < 0 || value > 1 {
		return d.Errorf(path, "%s is %g, but it is a chance: choose from 0 to 1, such as 0.02 for 2%%",
			lastKey(path), value)
	}
	return nil
}

func (d *draft) checkSpread(path string, s plan.Spread) error {
	if d.Has(path+".samples") && (len(s.Samples) == 0 || s.Median+s.P95 > 0) {
		return d.Errorf(path, "%s needs either some samples, such as {samples: [3m, 11m]}, or a median and a p95",
			lastKey(path))
	}
	if s.P95 < s.Median || s.Median == 0 && s.P95 > 0 {
		return d.Errorf(path, "%s needs a median above zero and a p95 no lower, such as {median: 2m, p95: 9m}",
			lastKey(path))
	}
	return nil
}

func (d *draft) checkRange(path string, r plan.Range) error {
	if r.Min < 0 || r.Max < r.Min {
		return d.Errorf(path, "%s needs a min from 0 and a max no lower, such as {min: 1, max: 4}", lastKey(path))
	}
	return between(d, path, r.Max, 0, plan.MaxSize)
}

// warnIfDecomposed warns of a name whose accents are characters of their own, as in text copied from a file's name on
// macOS. The bytes of a name seed its draws, so to compose it here would change the results of stored scenarios.
func (d *draft) warnIfDecomposed(name string) {
	if !norm.NFC.IsNormalString(name) {
		d.warn("the name %+.80q has its accents as separate characters, so it draws other numbers than the same name "+
			"as a keyboard types it: type it again", name)
	}
}
