package web

import (
	"regexp"
	"strings"

	"github.com/hatbus/hatbus/internal/words"
)

// hidden stands where a secret was.
const hidden = "[hidden]"

const hiddenNote = "Whatever looks like a password or a token is shown as " + hidden + ", so two values that differ " +
	"only there look alike."

const (
	secretName = `(?:password|passwd|pwd|secret|token|signature|credentials?|(?:api|access|account|secret)[_-]?key)`
	// In quotes or braces, a value may hold any separator. The first two forms are quotes inside a shell's or
	// JSON's quotes, and the last is a value whose end was cut off.
	enclosedValue = `'\\''.*?'\\''|\\".*?\\"|"(?:[^"\\]|""|\\.)*"|'(?:[^'\\]|''|\\.)*'|\{(?:[^}]|\}\})*\}|["'{].*`
)

// secrets match a credential. The first group is what comes before it, and the second what comes after.
var secrets = []*regexp.Regexp{
	// postgres://user:PASSWORD@host. Digits and then a slash are a port and a path.
	regexp.MustCompile(`(://[^\s:/@]*:)(?:\d*[^\s\d/"][^\s"]*|\d+)(@)`),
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

// shown returns text as a page may show it. A page is made to be passed on, so it loses whatever looks like a
// password or a token, wherever the text came from. Characters that cannot be seen are spelled out.
func shown(text string) string { return words.Safe(hideSecrets(text)) }

// HideSecrets returns the value of a named field without its secrets, which is all of it if the name says so.
// Every block hides the secrets that it can recognise. A caller needs this before it cuts a value into parts,
// since a part of a secret no longer looks like one.
func HideSecrets(name, value string) string {
	if value != "" && secretField.MatchString(name) {
		return hidden
	}
	return hideSecrets(value)
}

// HasHidden reports whether a secret was taken out of a text.
func HasHidden(text string) bool { return strings.Contains(text, hidden) }

func hideSecrets(text string) string {
	if !strings.ContainsAny(text, `@="`) {
		return text
	}

	for _, secret := range secrets {
		text = secret.ReplaceAllString(text, "${1}"+hidden+"${2}")
	}
	return text
}
