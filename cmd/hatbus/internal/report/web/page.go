// Package web builds a page that is one file and needs no network and no script.
// It knows text, tables and charts, and nothing of what they are about.
// Every string that it is given stays text, and loses whatever looks like a password or a token.
package web

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	markup string
	//go:embed style.css
	styleSheet string

	functions = template.FuncMap{"safe": shown, "prose": prose, "spaced": spaced, "wholeWords": wholeWords}
	templates = template.Must(template.New("").Funcs(functions).Parse(markup))
)

// Block is a finished part of a page. The zero Block shows nothing.
type Block struct{ HTML template.HTML }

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

// Page opens with its verdict.
type Page struct {
	// Command made the page, and Subject says of what.
	Command, Subject string
	Verdict          Words
	Body             []Block
	Footer           []string
}

// Write writes the page, under a policy that allows its own style sheet and nothing else.
func (p *Page) Write(to io.Writer) error {
	// A browser hashes the sheet after it has changed CRLF to LF, which a checkout may have brought in.
	sheet := strings.ReplaceAll(styleSheet, "\r\n", "\n")
	hash := sha256.Sum256([]byte(sheet))
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"

	page := *p
	if slices.ContainsFunc(p.Body, func(b Block) bool { return HasHidden(string(b.HTML)) }) {
		page.Footer = append(slices.Clone(p.Footer), hiddenNote)
	}

	return templates.ExecuteTemplate(to, "page", fields{
		"Page":   page,
		"Policy": policy,
		"Style":  template.CSS(sheet), //nolint:gosec // the embedded sheet
	})
}

type fields map[string]any

func render(name string, data any) Block {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return Block{trusted(out.String())}
}

func trusted(html string) template.HTML {
	return template.HTML(html) //nolint:gosec // made by a template, or by a canvas, which escapes its text
}

// Section is a main part of a page.
func Section(title, lead string, body ...Block) Block {
	return render("section", fields{"Title": title, "Lead": lead, "Body": body})
}

// Heading names what follows within a section.
func Heading(title string, badges ...Words) Block {
	return render("heading", fields{"Title": title, "Badges": badges})
}

// Text is a paragraph.
func Text(tone Tone, text string) Block { return render("text", Words{text, tone}) }

// Notice is a paragraph that must not be overlooked.
func Notice(tone Tone, text string) Block { return render("notice", Words{text, tone}) }

// Facts is a line of short statements.
func Facts(facts ...Words) Block { return render("facts", facts) }

// Stack keeps blocks together, one under another.
func Stack(blocks ...Block) Block { return group("stack", blocks) }

// Grid sets blocks two abreast where there is room.
func Grid(blocks ...Block) Block { return group("grid", blocks) }

// Columns sets narrow blocks side by side, as many as there is room for.
func Columns(blocks ...Block) Block { return group("columns", blocks) }

// Panel is a cell of a grid whose body starts level with its neighbour's, however long their heads are.
func Panel(head, body Block) Block { return group("panel", []Block{head, body}) }

// Row sets a narrow block beside a wide one where there is room.
func Row(narrow, wide Block) Block { return group("row", []Block{narrow, wide}) }

func group(class string, blocks []Block) Block {
	return render("group", fields{"Class": class, "Body": blocks})
}

// Folded hides blocks until the reader asks for them.
func Folded(summary string, body ...Block) Block {
	return render("folded", fields{"Summary": summary, "Body": body})
}

// Term is a name with its value.
type Term struct {
	Name  string
	Value Words
	// Block follows the value, or takes its place.
	Block Block
}

// Figures sets a few short values large.
func Figures(terms ...Term) Block { return render("terms", fields{"Class": "figures", "Terms": terms}) }

// About says what a page is about, in a box below the verdict.
func About(terms ...Term) Block {
	// The box has many dates in running text, and no attribute that could hold one.
	box := render("terms", fields{"Class": "terms about", "Terms": terms})
	return Block{HTML: trusted(date.ReplaceAllString(string(box.HTML), wordBox))}
}

// Terms lists values that may be long.
func Terms(terms ...Term) Block { return render("terms", fields{"Class": "terms", "Terms": terms}) }
