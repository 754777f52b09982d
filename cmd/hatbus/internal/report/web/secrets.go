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
	// postgres://user:PASSWORD@host
	regexp.MustCompile(`(://[^\s:/@]*:)\S+(@)`),
	// nats://TOKEN@host
	regexp.MustCompile(`(?i)(\b(?:nats|tls|wss?|https?)://)[^\s:/@]+(@)`),
	// Server=db;Password=PASS WORD;, where only a semicolon ends the value.
	regexp.MustCompile(`(?i)(;\s*[\w ]*` + secretName + `\s*=\s*)(?:` + enclosedValue + `|[^;]+)()`),
	// ?password=PASSWORD&, or host=db password='PASS WORD'
	regexp.MustCompile(`(?i)((?:` + secretName + `|[?&]sig)\s*=\s*)(?:` + enclosedValue + `|[^\s&;]+)()`),
	// {"password": "PASSWORD"}
	regexp.MustCompile(`(?i)(` + secretName + `\\?"\s*:\s*)(?:` + enclosedValue + `)()`),
}

// shown returns text as a page may show it. A page is made to be passed on, so it loses whatever looks like a
// password or a token, wherever the text came from. Characters that cannot be seen are spelled out.
func shown(text string) string {
	if strings.ContainsAny(text, `@="`) {
		for _, secret := range secrets {
			text = secret.ReplaceAllString(text, "${1}"+hidden+"${2}")
		}
	}
	return words.Safe(text)
}
