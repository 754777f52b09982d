package bus

import (
	"net/url"
	"regexp"
	"strings"
)

// loginPattern matches a user with its password, or a token, in a list of URLs. Its group is the scheme before it.
var loginPattern = regexp.MustCompile(`(?s)(^[a-z]+://|^).*@`)

// tailPattern matches the rest of a URL from where it stops being a host and a port:
// at its parameters, at a setting, or at a password that lacks its @host.
var tailPattern = regexp.MustCompile(`(?s)[?#;=\s].*|:\d*[^\d/,:\]][^\]]*$`)

// redactURLs returns a list of URLs without any password or token.
func redactURLs(urls string) string {
	urls = strings.TrimSpace(urls)
	urls = strings.ReplaceAll(urls, ", ", ",")
	urls = loginPattern.ReplaceAllString(urls, "$1")
	return tailPattern.ReplaceAllString(urls, "…")
}

// areValidURLs reports whether each item of a list with commas is a URL. In a malformed one, the NATS client might
// take a part of the password for a host. It would then send that part out, and show it in errors.
func areValidURLs(urls string) bool {
	items := strings.Split(urls, ",")
	for _, item := range items {
		item = strings.TrimSpace(item)
		if !strings.Contains(item, "://") {
			if strings.Contains(item, "@") && !strings.Contains(items[0], "@") {
				return false // the comma was inside a password
			}
			item = "nats://" + item
		}

		parsed, err := url.Parse(item)
		if err != nil {
			return false
		}
		afterHost := parsed.Path + parsed.RawQuery + parsed.Fragment
		if strings.Contains(afterHost, "@") || strings.Contains(parsed.Host, "=") {
			return false
		}
	}
	return true
}
