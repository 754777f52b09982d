package tsql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a name with its parts, or else a string or a mark.
type token struct {
	// word is a mark, or a name of one part and no quotes, in upper case. For a string it is a quote.
	word  string
	parts []string
}

func isNamePart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_@#$", r)
}

// scanner yields tokens, without comments.
type scanner struct{ rest string }

func (s *scanner) skipSpace() {
	for {
		switch s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace); {
		case strings.HasPrefix(s.rest, "--"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(s.rest, "/*"):
			s.skipComment()
		default:
			return
		}
	}
}

// skipComment counts, since comments nest.
func (s *scanner) skipComment() {
	for depth := 0; s.rest != ""; {
		switch {
		case strings.HasPrefix(s.rest, "/*"):
			depth, s.rest = depth+1, s.rest[2:]
		case strings.HasPrefix(s.rest, "*/"):
			if depth, s.rest = depth-1, s.rest[2:]; depth == 0 {
				return
			}
		default:
			s.rest = s.rest[1:]
		}
	}
}

// quoted reads from an opening mark to a closing one that is not doubled.
func (s *scanner) quoted(closing string) string {
	var text strings.Builder
	for {
		part, rest, _ := strings.Cut(s.rest[1:], closing)
		text.WriteString(part)
		if s.rest = rest; !strings.HasPrefix(rest, closing) {
			return text.String()
		}
		text.WriteString(closing)
	}
}

// next returns the zero token at the end.
func (s *scanner) next() (t token) {
	if s.skipSpace(); s.rest == "" {
		return t
	}
	first, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case first == '\'':
		s.quoted("'")
		return token{word: "'"}
	case !isNamePart(first) && first != '[' && first != '"':
		t.word, s.rest = s.rest[:size], s.rest[size:]
		return t
	}
	for {
		var part string
		switch t.word = ""; {
		case strings.HasPrefix(s.rest, "["):
			part = s.quoted("]")
		case strings.HasPrefix(s.rest, `"`):
			part = s.quoted(`"`)
		default:
			rest := strings.TrimLeftFunc(s.rest, isNamePart)
			if part, s.rest = s.rest[:len(s.rest)-len(rest)], rest; t.parts == nil {
				t.word = strings.ToUpper(part)
			}
		}
		t.parts = append(t.parts, part)
		if s.skipSpace(); !strings.HasPrefix(s.rest, ".") || reserved[t.word] {
			return t
		}
		s.rest = s.rest[1:]
		s.skipSpace()
	}
}
