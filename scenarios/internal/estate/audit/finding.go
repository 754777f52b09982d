package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/text/words"
)

// finding collects what speaks against a promise: one example of each kind of fault, and how many there were.
type finding struct{ faults []fault }

type fault struct {
	// kind names the faults in the plural, as in "the worst of 3 late mornings".
	kind  string
	count int
	// example is the "first" or the "worst", as which says. size is what makes it the worst.
	example, which string
	size           float64
}

// once adds a fault that cannot come again.
func (f *finding) once(format string, args ...any) {
	f.faults = append(f.faults, fault{count: 1, example: fmt.Sprintf(format, args...)})
}

// first adds a fault of a kind in which none is worse than another.
func (f *finding) first(kind, format string, args ...any) {
	f.add(fault{kind: kind, which: "first", example: fmt.Sprintf(format, args...)})
}

// worst adds a fault that has a size.
func (f *finding) worst(kind string, size float64, format string, args ...any) {
	f.add(fault{kind: kind, which: "worst", size: size, example: fmt.Sprintf(format, args...)})
}

func (f *finding) add(next fault) {
	at := slices.IndexFunc(f.faults, func(known fault) bool { return known.kind == next.kind })
	if at < 0 {
		next.count = 1
		f.faults = append(f.faults, next)
		return
	}

	known := &f.faults[at]
	known.count++
	if next.size > known.size {
		known.size = next.size
		known.example = next.example
	}
}

// judge returns the requirement. Its evidence is the faults or, if there are none, the text held.
func (f *finding) judge(id, promise, held string) rehearsal.Requirement {
	if f.faults == nil {
		return rehearsal.Requirement{ID: id, Promise: promise, Passed: true, Evidence: held}
	}

	texts := make([]string, len(f.faults))
	for i, fault := range f.faults {
		texts[i] = fault.example
		if fault.count > 1 {
			texts[i] += fmt.Sprintf(" (the %s of %s %s)", fault.which, words.Number(fault.count), fault.kind)
		}
	}
	return rehearsal.Requirement{ID: id, Promise: promise, Evidence: strings.Join(texts, "; ")}
}
