package web

import (
	"html/template"
	"regexp"
)

// Value is a named text in which every character matters.
type Value struct {
	Name string
	// Marked is the part to look at, between Before and After. It shows only if Pointed is set, and may be empty.
	Before, Marked, After string
	Pointed               bool
	// Absent takes the place of a value that is not there, such as NULL.
	Absent string
}

// Values sets values one under another, so that their characters line up. They wrap instead of being cut.
func Values(values ...Value) Block { return render("values", values) }

// Entry is one of a run of like items: a caption, and beside or below it the item itself.
func Entry(caption, item Block) Block { return group("entry", []Block{caption, item}) }

// countedSpaces matches the spaces that a reader cannot count: several in a row, and those at an end.
var countedSpaces = regexp.MustCompile(` {2,}|^ | $`)

// spaced escapes text, and draws a dot in each space that is hard to see. A copy of the text still has the spaces.
func spaced(text string) template.HTML {
	return trusted(countedSpaces.ReplaceAllString(escaped(text), `<span class="spaces">$0</span>`))
}
