package secret

import (
	"regexp"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[hidden]"

const (
	// secretName matches the name of a setting or a field whose value is a secret.
	secretName = `(?:password|passwd|pwd|secret|token|signature|credentials?|(?:api|access|account|secret)[_-]?key)`

	// enclosedValue matches a value in quotes or braces, which may hold any separator.
	enclosedValue = `'\\''.*?'\\''` + // single quotes inside a shell's single quotes
		`|\\".*?\\"` + // double quotes inside a JSON string
		`|"(?:[^"\\]|""|\\.)*"` + // double quotes
		`|'(?:[^'\\]|''|\\.)*'` + // single quotes
		`|\{(?:[^}]|\}\})*\}` + // braces, as in ODBC
		`|["'{].*` // any of these, with its end cut off
)

// credentials match a password or a token in any text. The first group is what comes before it, and the second
// what comes after it.
var credentials = []*regexp.Regexp{
	// postgres://user:PASSWORD@host, also with one slash, as the cleaning of a path leaves it.
	// Digits and then a slash are a port and a path.
	regexp.MustCompile(`(\w:/+[^\s:/@]*:)(?:\d*[^\s\d/"][^\s"]*|\d+)(@)`),
	// nats://TOKEN@host
	regexp.MustCompile(`(?i)(\b(?:nats|tls|wss?|https?)://)[^\s:/@]+(@)`),
	// Server=db;Password=PASS WORD;, where only a semicolon ends the value.
	regexp.MustCompile(`(?i)(;\s*[\w ]*` + secretName + `\s*=\s*)(?:` + enclosedValue + `|[^;]+)()`),
	// ?password=PASSWORD&, or host=db password='PASS WORD'
	regexp.MustCompile(`(?i)((?:` + secretName + `|[?&]sig)\s*=\s*)(?:` + enclosedValue + `|[^\s&;]+)()`),
	// {"password": "PASSWORD"}
	regexp.MustCompile(`(?i)(` + secretName + `\\?"\s*:\s*)(?:` + enclosedValue + `)()`),
}

var secretField = regexp.MustCompile(`(?i)` + secretName + `$`)

// IsName reports whether the name of a field says that its value is a secret.
func IsName(name string) bool { return secretField.MatchString(name) }

// Mask returns text without whatever looks like a password or a token, wherever the text came from.
func Mask(text string) string {
	// Each pattern needs one of these characters, and most text has none.
	if !strings.ContainsAny(text, `@="`) {
		return text
	}

	for _, credential := range credentials {
		text = credential.ReplaceAllString(text, "${1}"+Mark+"${2}")
	}
	return text
}
