package location

import (
	"regexp"
	"strings"
)

var (
	// passwordSetting matches from a password among settings to the end, since nothing says where a mistyped one stops.
	passwordSetting = regexp.MustCompile(`(?is)(password|pwd)\s*=.*`)
	// bareLogin matches user:password@host with no scheme before it.
	bareLogin = regexp.MustCompile(`(?s)^[^/\\]{2,}:.*@`)
	// notPort matches from a colon that no port follows, as in a URL that lacks its @host.
	notPort = regexp.MustCompile(`(?s):\d*[^\d/,].*`)
)

// Redact returns a location as it may be shown. A URL loses its password and
// its parameters, and a malformed one all that might be part of a password.
func Redact(where string) string {
	if strings.HasPrefix(where, "sqlite:") {
		return where
	}
	prefix := scheme.FindString(where)
	if strings.HasSuffix(prefix, ":") {
		prefix = "" // postgres is as likely the user
	}
	rest := where[len(prefix):]
	if prefix == "" && !bareLogin.MatchString(rest) {
		return passwordSetting.ReplaceAllString(rest, "$1=…")
	}
	user := ""
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		login := rest[:at]
		user = login[:strings.IndexAny(login+":", ":?")]
		if strings.Contains(login, "?") || passwordSetting.MatchString(login) {
			// The @ may end a password or lie inside one.
			return prefix + passwordSetting.ReplaceAllString(user, "$1=") + "…"
		}
		user, rest = user+"@", rest[at+1:]
	}
	rest, _, _ = strings.Cut(rest, "?")
	// The colons of an IPv6 address come before its bracket.
	host := strings.IndexByte(rest, ']') + 1
	if !strings.HasPrefix(rest, "[") {
		host = 0
	}
	rest = rest[:host] + notPort.ReplaceAllString(rest[host:], ":…")
	return prefix + user + passwordSetting.ReplaceAllString(rest, "$1=…")
}
