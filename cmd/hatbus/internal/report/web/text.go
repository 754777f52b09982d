package web

import (
	"html/template"
	"regexp"
	"strings"
)

// Tone is how something should strike the reader. Its words or its shape must say the same without it.
type Tone string

// The tones are classes of the style sheet.
const (
	Plain  Tone = "plain"
	Strong Tone = "strong"
	Faint  Tone = "faint"
	Good   Tone = "good"
	Wary   Tone = "wary"
	Bad    Tone = "bad"
	Accent Tone = "accent"
)

// Words is text with its tone.
type Words struct {
	Text string
	Tone Tone
}

// Words returns text in this tone.
func (t Tone) Words(text string) Words {
	return Words{Text: text, Tone: t}
}

// Heading names what follows within a section.
func Heading(title string, badges ...Words) Block {
	return render("heading", fields{"Title": title, "Badges": badges})
}

// Text is a paragraph.
func Text(tone Tone, text string) Block {
	return render("text", tone.Words(text))
}

// Notice is a paragraph that must not be overlooked.
func Notice(tone Tone, text string) Block {
	return render("notice", tone.Words(text))
}

// Facts is a line of short statements.
func Facts(facts ...Words) Block {
	return render("facts", facts)
}

// Code is something to copy, such as a command. Its lines break between words, never inside a flag or a date.
//
// A flag in other text needs no care: paragraphs, notices, terms, lists and cells keep every --flag whole.
func Code(text string) Block {
	return render("code", text)
}

// Listing is code of several lines, to copy as a whole.
func Listing(text string) Block {
	return render("listing", strings.Split(strings.TrimSuffix(text, "\n"), "\n"))
}

// Exact is a value in which every character matters. It keeps all its spaces, is shaded so that those at its ends
// show, and wraps instead of being cut. Column.Exact does the same for a whole column.
func Exact(value Words) Block {
	return render("exact", value)
}

// A browser may break a line after any hyphen, which would turn --report into "--" and "report".
// These match the words to keep on one line.
var (
	flagWord      = regexp.MustCompile(`\S*--[a-z]\S*`)
	breakableWord = regexp.MustCompile(`\S*[-/?]\S*`)
	dateWord      = regexp.MustCompile(`\b\d{4}-\d\d(-\d\d(T\d\d)?)?\b`)
)

// wordBox is the replacement that keeps a match on one line.
const wordBox = `<span class="word">$0</span>`

// prose escapes text, and keeps each flag in it on one line.
func prose(text string) template.HTML {
	if !strings.Contains(text, "--") {
		return trusted(escaped(text))
	}
	return keepWhole(flagWord, text)
}

// wholeWords escapes text, and keeps on one line each word inside which a browser would break.
func wholeWords(text string) template.HTML {
	return keepWhole(breakableWord, text)
}

// keepWhole matches after escaping, which is sound because a match ends only at a space, and no entity has one.
func keepWhole(word *regexp.Regexp, text string) template.HTML {
	return trusted(word.ReplaceAllString(escaped(text), wordBox))
}

func escaped(text string) string {
	return template.HTMLEscapeString(safe(text))
}
