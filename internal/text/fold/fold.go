// Package fold matches names loosely. Two names match when they fold to the same text.
//
// There are three levels, and each overlooks all that the one before it does:
//
//	level    " Varış Zamanı"   for
//	Case     "varış zamanı"    tables and columns of real data, where sıra and sira may be two columns
//	Accents  "varis zamani"    names that a person typed, to suggest the nearest
//	Name     "variszamani"     headings that hatbus itself defines, such as arrived_at
//
// Where a database decides whether two identifiers are the same, the code for that database follows the database's
// own rule and does not use this package.
package fold

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Case returns a name in lower case, without the space around it.
//
// Its result must never change: it orders the columns in a row's hash, and ledgers store it.
func Case(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

// Accents is Case that also drops accents, and reads the Turkish ı as i.
func Accents(name string) string {
	return strings.Map(dropAccent, norm.NFD.String(Case(name)))
}

func dropAccent(r rune) rune {
	switch {
	case unicode.Is(unicode.Mn, r):
		return -1
	case r == 'ı':
		return 'i'
	}
	return r
}

// Name is Accents that also drops what stands between words, so that "Arrived At", "arrivedAt" and "ARRIVED_AT" match.
// It drops quotes and byte order marks too, which exports leave in headings.
func Name(name string) string {
	return strings.Map(dropSeparator, Accents(name))
}

func dropSeparator(r rune) rune {
	if unicode.IsSpace(r) || strings.ContainsRune("_-\"\ufeff", r) {
		return -1
	}
	return r
}

// Words splits a name, folded by Case, at all that is no letter or digit.
func Words(name string) []string {
	return strings.FieldsFunc(Case(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// Index finds a name as it is written or, failing that, in another case. It returns -1 if the name is not there.
func Index(names []string, name string) int {
	at := slices.Index(names, name)
	if at >= 0 {
		return at
	}

	// EqualFold knows that Σ is the capital of both σ and ς, which lower case alone does not tell.
	return slices.IndexFunc(names, func(other string) bool {
		return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name))
	})
}
