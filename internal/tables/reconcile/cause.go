package reconcile

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	zoneStep     = 15 * time.Minute
	maxZoneShift = 14 * time.Hour
)

// value is a cell, with all that its cause depends on.
type value struct {
	written, canonical []byte
	kind               canon.Kind
	// digits is how many decimals its column declares. clock is set for a time of day.
	digits int
	clock  bool
	// blob is set if its table declares the column binary.
	blob bool
}

// isBlobOf reports whether a value is the bytes of another's text.
func (v value) isBlobOf(text value) bool {
	return v.blob && !text.blob && string(v.canonical) == `\x`+hex.EncodeToString(text.written)
}

// explain says why two cells differ, and in what way, so that a pattern can show.
func explain(l, r value) (cause Cause, pattern string) {
	if l.kind == canon.IsNull || r.kind == canon.IsNull {
		return explainNull(l, r)
	}
	if l.kind == canon.IsInstant && r.kind == canon.IsInstant {
		if shift, ok := zoneShift(l.canonical, r.canonical); ok {
			return Timezone, describeShift(shift)
		}
	}
	if pattern, ok := explainRounding(l, r); ok {
		return Rounding, pattern
	}
	if l.kind == canon.IsText || r.kind == canon.IsText {
		if differInLineEnds(l.canonical, r.canonical) {
			return Collation, lineEndsPattern
		}
		if l.isBlobOf(r) || r.isBlobOf(l) {
			return Real, "the same if the bytes are read as text (--type COLUMN=utf8)"
		}
		if pattern, ok := explainCollation(string(l.written), string(r.written)); ok {
			return Collation, pattern
		}
		for _, typ := range []canon.Type{canon.Time, canon.Number, canon.Boolean} {
			rule := canon.Rule{Type: typ}
			a, _, errA := rule.Append(nil, l.written)
			if b, _, errB := rule.Append(nil, r.written); errA == nil && errB == nil && bytes.Equal(a, b) {
				return Real, fmt.Sprintf("the same if read as a %s (--type COLUMN=%[1]s)", typ)
			}
		}
	}
	return Real, ""
}

func explainNull(l, r value) (Cause, string) {
	other, format := r, "NULL on the left and %s on the right"
	if r.kind == canon.IsNull {
		other, format = l, "%s on the left and NULL on the right"
	}
	switch text := string(other.canonical); {
	case text == "" || other.blob && text == `\x`:
		return Null, fmt.Sprintf(format, "empty")
	case text == "0":
		return Null, fmt.Sprintf(format, "zero")
	case strings.EqualFold(text, "null"):
		return Null, fmt.Sprintf(format, "the word NULL")
	}
	return Real, fmt.Sprintf(format, "a value")
}

func zoneShift(l, r []byte) (time.Duration, bool) {
	from, fromFraction, fromOK := canon.SplitInstant(l)
	to, toFraction, toOK := canon.SplitInstant(r)
	shift := to.Sub(from)
	return shift, fromOK && toOK && bytes.Equal(fromFraction, toFraction) && shift%zoneStep == 0 && shift.Abs() <= maxZoneShift
}

func describeShift(shift time.Duration) string {
	var parts []string
	if hours := int(shift.Abs() / time.Hour); hours > 0 {
		parts = append(parts, words.Count(hours, "hour"))
	}
	if minutes := int(shift.Abs() % time.Hour / time.Minute); minutes > 0 {
		parts = append(parts, words.Count(minutes, "minute"))
	}
	return strings.Join(parts, " ") + " apart, " + [...]string{"later", "earlier"}[flag(shift < 0)] + " on the right"
}

// decimals returns how many digits after the point a value has, as written or declared.
func (v value) decimals() int {
	if v.clock {
		v.kind = canon.IsInstant
	}
	return max(canon.Decimals(v.written, v.kind), v.digits)
}

// measure returns a finite number, or an instant or a time in seconds, or else nil.
func (v value) measure() *apd.Decimal {
	text := string(v.canonical)
	if v.clock {
		text = "1970-01-01T" + text + "Z"
	}
	if v.kind != canon.IsNumber {
		at, fraction, ok := canon.SplitInstant([]byte(text))
		if !ok || v.kind == canon.IsText && !v.clock {
			return nil
		}
		// Counted from long before any date, so that cutting a fraction always goes back in time.
		text = fmt.Sprintf("%d.%s0", at.Unix()+1<<40, fraction)
	}
	if number, _, err := apd.NewFromString(text); err == nil && number.Form == apd.Finite {
		return number
	}
	return nil
}

func explainRounding(l, r value) (string, bool) {
	side := left
	if r.decimals() < l.decimals() {
		l, r, side = r, l, right
	}
	decimals := l.decimals()
	if l.kind != r.kind || decimals == r.decimals() {
		return "", false
	}
	coarse, fine := l.measure(), r.measure()
	if coarse == nil || fine == nil {
		return "", false
	}
	for _, way := range []apd.Rounder{apd.RoundHalfUp, apd.RoundHalfEven, apd.RoundDown} {
		context := apd.BaseContext.WithPrecision(uint32(fine.NumDigits() + coarse.NumDigits() + int64(max(decimals, 0)) + 1))
		context.Rounding = way
		var rounded apd.Decimal
		if _, err := context.Quantize(&rounded, fine, int32(-decimals)); err == nil && rounded.Cmp(coarse) == 0 {
			return fmt.Sprintf("rounded or cut to %s on the %s", words.Count(max(decimals, 0), "decimal"), sideNames[side]), true
		}
	}
	return "", false
}

var turkishI = strings.NewReplacer("İ", "i", "ı", "i")

// collations are ways to overlook a difference, each going further than the one before.
var collations = []struct {
	pattern string
	fold    func(string) string
}{
	{"differing in surrounding space", strings.TrimSpace},
	{"differing in Unicode form", norm.NFKC.String},
	{"differing in case", func(text string) string { return cases.Fold().String(turkishI.Replace(text)) }},
	{"differing in accents", fold.Accents},
}

func explainCollation(l, r string) (string, bool) {
	for _, collation := range collations {
		if l, r = collation.fold(l), collation.fold(r); l == r {
			return collation.pattern, true
		}
	}
	return "", false
}
