// Package suggest helps with names that were typed wrongly.
package suggest

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Fold drops case and accents from a name, and reads the Turkish ı as i.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r == 'ı':
			return 'i'
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
}

const (
	maxListed  = 16
	maxCompare = 128
)

// Hint returns the next step for a name that is none of the known ones: the
// nearest of them if it is near, else the list.
func Hint(name string, known []string) string {
	folded := Fold(name[:min(len(name), maxCompare)])
	nearest, distance := "", max(2, len(folded)/3)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(folded, Fold(candidate)); d < distance && d < len(candidate) {
			nearest, distance = candidate, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none"
	case len(known) > maxListed:
		return "choose from " + strings.Join(known[:maxListed], ", ") + " and others"
	}
	return "choose from " + strings.Join(known, ", ")
}
