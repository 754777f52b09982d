package tsql

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// token is a name, a string or a punctuation mark. The zero token is the end of the text.
type token struct {
	// word is what keywords are compared with: a mark, a single quote for any string, or a name in upper case. It is
	// empty for a name that has quotes or several parts.
	word string
	// parts is nil unless the token is a name.
	parts []string
}

func (t token) isEnd() bool { return t.word == "" && t.parts == nil }

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_@#$", r)
}

// scanner cuts text into tokens, and drops its comments.
type scanner struct{ rest string }

// newScanner joins each letter with its accents, so that a name is the same whichever way a file spells ü.
func newScanner(text string) scanner { return scanner{rest: norm.NFC.String(text)} }

func (s *scanner) next() token {
	s.skipSpace()
	if s.rest == "" {
		return token{}
	}

	first, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case first == '\'':
		s.quoted("'")
		return token{word: "'"}
	case first == '[' || first == '"' || isNameRune(first):
		return s.name()
	default:
		return token{word: s.cut(size)}
	}
}

// cut removes the first size bytes of the text, and returns them.
func (s *scanner) cut(size int) string {
	text := s.rest[:size]
	s.rest = s.rest[size:]
	return text
}

// name reads parts that are joined by dots. A keyword is never the first of several.
func (s *scanner) name() token {
	part, isBare := s.namePart()
	t := token{parts: []string{part}}
	if isBare {
		t.word = strings.ToUpper(part)
	}
	s.skipSpace()

	for strings.HasPrefix(s.rest, ".") && !reserved[t.word] {
		s.cut(1)
		s.skipSpace()

		part, _ = s.namePart()
		t.parts = append(t.parts, part)
		t.word = ""
		s.skipSpace()
	}
	return t
}

func (s *scanner) namePart() (part string, isBare bool) {
	switch {
	case strings.HasPrefix(s.rest, "["):
		return s.quoted("]"), false
	case strings.HasPrefix(s.rest, `"`):
		return s.quoted(`"`), false
	default:
		after := strings.TrimLeftFunc(s.rest, isNameRune)
		return s.cut(len(s.rest) - len(after)), true
	}
}

// quoted reads from an opening mark to the first closing one that is not doubled.
func (s *scanner) quoted(closing string) string {
	var text strings.Builder
	for {
		// The first byte is the opening mark, or the second half of a doubled one.
		part, rest, _ := strings.Cut(s.rest[1:], closing)
		text.WriteString(part)
		s.rest = rest

		if !strings.HasPrefix(rest, closing) {
			return text.String()
		}
		text.WriteString(closing)
	}
}

// skipSpace also skips comments.
func (s *scanner) skipSpace() {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s.rest, "--"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(s.rest, "/*"):
			s.skipBlockComment()
		default:
			return
		}
	}
}

// skipBlockComment skips a comment with all those that are nested in it.
func (s *scanner) skipBlockComment() {
	s.cut(len("/*"))
	depth := 1

	for depth > 0 && s.rest != "" {
		switch {
		case strings.HasPrefix(s.rest, "/*"):
			depth++
			s.cut(len("/*"))
		case strings.HasPrefix(s.rest, "*/"):
			depth--
			s.cut(len("*/"))
		default:
			s.cut(1)
		}
	}
}
