package manual

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Width is the most characters that a line of prose or of a command may have.
const Width = 120

var (
	link           = regexp.MustCompile(`\]\(([^)]+)\)`)
	linkDefinition = regexp.MustCompile(`^\[[\w-]+\]: `)
	linkReference  = regexp.MustCompile(`\](\[[\w-]+\])`)
	heading        = regexp.MustCompile(`^#+ (.*)`)
	notInAnchor    = regexp.MustCompile(`[^\pL\pN _-]`)
)

// Read parses the page of that name.
func Read(files fs.FS, name string) (*Page, error) {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}

	page, err := Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return page, nil
}

// LongLines returns the numbers of the lines that are wider than Width. It passes over what cannot be wrapped: a row
// of a table, the definition of a link, and the content of a block other than its commands.
func (p *Page) LongLines() []int {
	var long []int
	for _, number := range p.prose {
		line := p.lines[number-1]
		if isLong(line) && !strings.HasPrefix(line, "|") && !linkDefinition.MatchString(line) {
			long = append(long, number)
		}
	}

	for _, step := range p.Steps {
		if slices.ContainsFunc(strings.Split(step.Command, "\n"), isLong) {
			long = append(long, step.Line)
		}
	}
	return long
}

func isLong(line string) bool {
	return utf8.RuneCountInString(line) > Width
}

// Links returns the targets of the page's links to files of the project, as they are written.
func (p *Page) Links() []string {
	var targets []string
	for _, match := range link.FindAllStringSubmatch(p.proseText(), -1) {
		if !strings.Contains(match[1], "://") {
			targets = append(targets, match[1])
		}
	}
	return targets
}

// BrokenLinks returns the links that lead to no file, to no heading or to no definition. Name is the page's own.
func (p *Page) BrokenLinks(files fs.FS, name string) []string {
	var broken []string
	for _, target := range p.Links() {
		if !leadsSomewhere(files, name, target) {
			broken = append(broken, target)
		}
	}

	text := p.proseText()
	for _, match := range linkReference.FindAllStringSubmatch(text, -1) {
		if !strings.Contains(text, "\n"+match[1]+": ") {
			broken = append(broken, match[1])
		}
	}
	return broken
}

func leadsSomewhere(files fs.FS, from, target string) bool {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	name := from
	if file != "" {
		name = path.Join(path.Dir(from), file)
	}

	if !hasAnchor {
		_, err := fs.Stat(files, name)
		return err == nil
	}
	page, err := Read(files, name)
	return err == nil && slices.Contains(page.anchors(), anchor)
}

// anchors returns the anchors of the page's headings, spelled as GitHub does.
func (p *Page) anchors() []string {
	var anchors []string
	for _, number := range p.prose {
		match := heading.FindStringSubmatch(p.lines[number-1])
		if match != nil {
			words := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
			anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
		}
	}
	return anchors
}

func (p *Page) proseText() string {
	var text strings.Builder
	for _, number := range p.prose {
		text.WriteString(p.lines[number-1] + "\n")
	}
	return text.String()
}
