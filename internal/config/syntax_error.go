package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/token"
)

// pasteDamage lists what text picks up when it is copied from a web page, a chat or a word processor. The parser's own
// errors about these do not name the cause, and may point at another line. Each pattern captures the fault.
var pasteDamage = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{
		pattern: regexp.MustCompile("^(```)"),
		advice:  "it is the fence of a Markdown code block; remove the lines that start with ```",
	},
	{
		pattern: regexp.MustCompile(`^ *(\t)\s*[^\s#]`),
		advice:  "the line is indented with a tab; indent with spaces",
	},
	{
		pattern: regexp.MustCompile(`^[ -]*(?:\w+:)?([\x{a0}\x{202f}\x{3000}])`),
		advice:  "there is a non-breaking or wide space here; type an ordinary space in its place",
	},
}

// syntaxError explains why the parser refused a text.
func (b *binder) syntaxError(text string, cause error) error {
	syntax, ok := errors.AsType[yaml.Error](cause)
	if !ok || syntax.GetToken() == nil {
		return fmt.Errorf("%s: this is not YAML: %w", b.originAt(&token.Position{Line: 1, Column: 1}), cause)
	}

	at := syntax.GetToken().Position
	if damaged, advice := findPasteDamage(text, at.Line); damaged != nil {
		return fmt.Errorf("%s: this is not YAML: %s", b.originAt(damaged), advice)
	}
	return fmt.Errorf("%s: this is not YAML: %s; check the indentation, brackets and quotes here",
		b.originAt(at), syntax.GetMessage())
}

// findPasteDamage looks at the line of a syntax error and at its two neighbours. It returns nil if they show none.
func findPasteDamage(text string, errorLine int) (at *token.Position, advice string) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number < errorLine-1 || number > errorLine+1 {
			continue
		}

		for _, damage := range pasteDamage {
			if match := damage.pattern.FindStringSubmatchIndex(line); match != nil {
				return &token.Position{Line: number, Column: match[2] + 1}, damage.advice
			}
		}
	}
	return nil, ""
}
