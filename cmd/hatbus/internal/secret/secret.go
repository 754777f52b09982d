// Package secret keeps passwords and tokens out of what hatbus prints.
//
// A message may quote an argument in part: cut short, split at a comma, or cleaned as a path. What is left of a URL then
// no longer looks like one. So the secrets are found in the whole arguments, and a piece of one is known in a message
// by the characters that stand beside it.
package secret

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// contextSize is how many of the bytes before a secret tell it from ordinary text.
	contextSize = 2
	// minPiece is the length of the shortest piece of a longer secret that is recognised.
	minPiece = 3
	// minAlone is the length of the shortest secret that is recognised with nothing beside it.
	minAlone = 12

	addressNames = `(?:host|hostaddr|server|port|user|uid|user id|dbname|database)`
)

// In each of these patterns, the first group is the secret. It reaches as far as it might,
// because nothing says where a mistyped password ends.
var (
	// inAddress matches scheme://user:password@host, a token in place of the user, and a password among the parameters
	// of a URL or the settings of a connection string.
	inAddress = []*regexp.Regexp{
		regexp.MustCompile(`(?s)://[^:/?\s]*:(.+)@`),
		regexp.MustCompile(`(?is)\b(?:nats|tls|wss?)://([^:]+)@`),
		regexp.MustCompile(`(?i)\bhttps?://([^:/\s]+)@`),
		regexp.MustCompile(`(?is)://.*[?&;][\w-]*` + secretName + `=(.+)`),
		regexp.MustCompile(`(?is)\b` + addressNames + `\s*=.*[\s;]\w*` + secretName + `\s*=\s*(.+)`),
		regexp.MustCompile(`(?is)` + secretName + `\s*=\s*(.+[\s;]` + addressNames + `\s*=.*)`),
	}
	// elsewhere matches text that may also be harmless, as password=hash is when it renames a column.
	elsewhere = []*regexp.Regexp{
		regexp.MustCompile(`(?is)` + secretName + `\s*=\s*(.+)`),
		// A login with no scheme, or a mistyped one.
		regexp.MustCompile(`(?s)(?:^|[=,/])[\w.%+@-]{2,}:([^/\s].*)@`),
		// A URL that lacks its @host.
		regexp.MustCompile(`(?s)://[^:/?@\[\s]*:(\d*[^\d/,?@][^@]*)$`),
		// The content of a key or a credentials file, in place of its name.
		regexp.MustCompile(`(?s)-----BEGIN (.+)`),
	}
)

// harmless matches what only looks like a secret in a message: the form of a login, and a value that is gone already.
var harmless = regexp.MustCompile(`USER:PASSWORD@|=…|=` + regexp.QuoteMeta(Mark) + `["':]`)

// InAddress reports whether text holds a URL or a connection string with a password or a token.
func InAddress(text string) bool {
	return slices.ContainsFunc(inAddress, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}

// Secrets are the passwords and tokens of one command line.
type Secrets []secret

type secret struct {
	// before is the text that leads up to it, or is empty for one that stood alone.
	before string
	text   string
}

// Find returns the secrets in a command's arguments, and those that are given alone, as by the environment.
func Find(args []string, alone ...string) Secrets {
	var found Secrets
	for _, text := range alone {
		found = append(found, secret{text: text})
	}

	for _, arg := range args {
		if strings.HasPrefix(arg, "sqlite:") && !InAddress(arg) && !strings.Contains(arg, "=") {
			continue // a file's name may hold an @
		}
		for _, pattern := range slices.Concat(inAddress, elsewhere) {
			match := pattern.FindStringSubmatchIndex(arg)
			if match == nil {
				continue
			}

			before := arg[max(match[2]-contextSize, 0):match[2]]
			text := arg[match[2]:match[3]]
			found = append(found, secret{before: before, text: text}, secret{before: quoted(before), text: quoted(text)})
			if before == "//" {
				found = append(found, secret{before: ":/", text: text}) // as the cleaning of a path leaves it
			}
		}
	}
	return found
}

// quoted returns text as it stands between the quotes of %q.
func quoted(text string) string {
	text = strconv.Quote(text)
	return text[1 : len(text)-1]
}

// Hide returns a message with a mark in place of each secret, or piece of one.
func (all Secrets) Hide(message string) string {
	for _, s := range all {
		if len(s.text) >= minAlone {
			message = strings.ReplaceAll(message, s.text, Mark)
		}
		if s.before != "" {
			message = s.hideEnd(s.hideStart(message))
		}
	}

	// A file may have held others.
	var masked strings.Builder
	done := 0
	for _, span := range harmless.FindAllStringIndex(message, -1) {
		masked.WriteString(Mask(message[done:span[0]]))
		masked.WriteString(message[span[0]:span[1]])
		done = span[1]
	}
	masked.WriteString(Mask(message[done:]))
	return masked.String()
}

// hideStart hides as much of the secret as follows the text that led up to it.
func (s secret) hideStart(message string) string {
	var hidden strings.Builder
	for {
		head, rest, found := strings.Cut(message, s.before)
		hidden.WriteString(head)
		if !found {
			return hidden.String()
		}

		hidden.WriteString(s.before)
		message = rest
		if shared := words.Parting(rest, s.text); shared >= min(minPiece, len(s.text)) {
			hidden.WriteString(Mark)
			message = strings.ToValidUTF8(rest[shared:], "")
		}
	}
}

// hideEnd hides the last piece of a secret that was split at a comma or the like. The @ after it tells it.
func (s secret) hideEnd(message string) string {
	for i, r := range s.text {
		if strings.ContainsRune(",.=/ ", r) && len(s.text)-i > minPiece {
			message = strings.ReplaceAll(message, s.text[i+1:]+"@", Mark+"@")
		}
	}
	return message
}
