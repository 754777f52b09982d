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
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"safe":       safe,
	"prose":      prose,
	"spaced":     spaced,
	"wholeWords": wholeWords,
}).Parse(markup))

// Page is a whole document, which opens with its verdict.
type Page struct {
	// Command is what made the page.
	Command string
	// Subject says what the command was run on.
	Subject string
	Verdict Words
	Body    []Block
	Footer  []string
}

// Add appends blocks to the body.
func (p *Page) Add(blocks ...Block) {
	p.Body = append(p.Body, blocks...)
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

// StyleSheet is the look of the blocks, and Shapes defines their marks. They are for a page that is made elsewhere.
func StyleSheet() string { return styleSheet }

// Shapes goes once into such a page.
func Shapes() Block { return render("shapes", nil) }

// Safe returns a text as the blocks would show it, before it is escaped.
func Safe(text string) string { return safe(text) }

// Block is a finished part of a page. The zero Block shows nothing.
type Block struct {
	HTML template.HTML
}

// fields is the data of a template.
type fields map[string]any

// render fills in a template of page.html. Only a bug can make that fail.
func render(name string, data any) Block {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return Block{HTML: trusted(out.String())}
}

func trusted(html string) template.HTML {
	return template.HTML(html) //nolint:gosec // made by a template, or by a canvas, which escapes its text
}
