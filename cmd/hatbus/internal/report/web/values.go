package web

import (
	"html/template"
	"regexp"
)

// Value is a named text in which every character matters.
type Value struct {
	Name string

	// Marked is the part to look at, between Before and After. It shows only if HasMark is set, and may be empty.
	Before  string
	Marked  string
	After   string
	HasMark bool

	// Absent takes the place of a value that is not there, such as NULL.
	Absent string
}

// Values sets values one under another, so that their characters line up. They wrap instead of being cut.
func Values(values ...Value) Block {
	return render("values", values)
}

// hardToSeeSpaces matches the spaces that a reader cannot count: several in a row, and those at an end.
var hardToSeeSpaces = regexp.MustCompile(` {2,}|^ | $`)

// spaced escapes text, and draws a dot in each space that is hard to see. A copy of the text still has the spaces.
func spaced(text string) template.HTML {
	return trusted(hardToSeeSpaces.ReplaceAllString(escaped(text), `<span class="spaces">$0</span>`))
}
