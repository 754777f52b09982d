package web

import (
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/secret"
	"github.com/hatbus/hatbus/internal/text/words"
)

// hidden stands where a secret was.
const hidden = secret.Mark

const hiddenNote = "Whatever looks like a password or a token is shown as " + hidden + ", so two values that differ " +
	"only there look alike."

// safe returns text as a page may show it. A page is made to be passed on, so it loses whatever looks like a
// password or a token, wherever the text came from. Characters that cannot be seen are spelled out.
func safe(text string) string {
	return words.Safe(secret.Mask(text))
}

// HideSecrets returns the value of a named field without its secrets, which is all of it if the name says so.
// Every block hides the secrets that it can recognise. A caller needs this before it cuts a value into parts,
// since a part of a secret no longer looks like one.
func HideSecrets(name, value string) string {
	if value != "" && secret.IsName(name) {
		return hidden
	}
	return secret.Mask(value)
}

// HasHidden reports whether a secret was taken out of a text.
func HasHidden(text string) bool { return strings.Contains(text, hidden) }
