package engine

import (
	"regexp"
	"strings"
)

var (
	urlScheme = regexp.MustCompile(`^(?i)[a-z][a-z0-9+.:_-]+://`)
	// passwordSetting matches from a password among settings to the end, since nothing says where a mistyped one stops.
	passwordSetting = regexp.MustCompile(`(?is)(password|pwd)\s*=.*`)
	// bareLogin matches user:password@host with no scheme before it.
	bareLogin = regexp.MustCompile(`(?s)^[^/\\]{2,}:.*@`)
	// notPort matches from a colon that no port follows, as in a URL that lacks its @host.
	notPort = regexp.MustCompile(`(?s):\d*[^\d/,].*`)
)

// IsURL reports whether a location starts with a scheme and two slashes.
func IsURL(where string) bool { return urlScheme.MatchString(where) }

// HasPasswordSetting reports whether a text holds a setting such as password=secret.
func HasPasswordSetting(text string) bool { return passwordSetting.MatchString(text) }

// Redact returns a location as it may be shown. A URL loses its password and its parameters. A malformed one loses
// all that might be part of a password.
func Redact(where string) string {
	scheme := urlScheme.FindString(where)
	rest := where[len(scheme):]
	if scheme == "" && !bareLogin.MatchString(rest) {
		return passwordSetting.ReplaceAllString(rest, "$1=…")
	}

	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return scheme + redactHost(rest)
	}
	login := rest[:at]
	user := login
	if end := strings.IndexAny(login, ":?"); end >= 0 {
		user = login[:end]
	}
	if strings.Contains(login, "?") || HasPasswordSetting(login) {
		// The @ may end a password or lie inside one.
		return scheme + passwordSetting.ReplaceAllString(user, "$1=") + "…"
	}
	return scheme + user + "@" + redactHost(rest[at+1:])
}

// redactHost redacts the part of a URL that follows its login.
func redactHost(rest string) string {
	rest, _, _ = strings.Cut(rest, "?")

	// The colons of an IPv6 address come before its bracket.
	addressEnd := 0
	if strings.HasPrefix(rest, "[") {
		addressEnd = strings.IndexByte(rest, ']') + 1
	}
	rest = rest[:addressEnd] + notPort.ReplaceAllString(rest[addressEnd:], ":…")
	return passwordSetting.ReplaceAllString(rest, "$1=…")
}
