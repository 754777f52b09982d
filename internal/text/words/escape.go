package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Safe spells out the characters that a terminal would obey instead of showing.
func Safe(text string) string { return spellOut(text, "") }

// SafeLines is Safe for the output of a program. It keeps tabs, and makes each end of a line a plain one.
func SafeLines(text string) string {
	return spellOut(strings.ReplaceAll(text, "\r\n", "\n"), "\t\n")
}

func spellOut(text, except string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(except, r) {
			safe.WriteRune(r)
		} else {
			quoted := strconv.QuoteRuneToASCII(r)
			safe.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return safe.String()
}

// Cell keeps a spreadsheet from running text as a formula.
func Cell(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}

// Shell quotes text as one word of a POSIX shell, if it needs it.
func Shell(text string) string {
	if text != "" && !strings.ContainsFunc(text, needsShellQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func needsShellQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,/:@", r)
}

// Token turns a user's name into one token of a NATS subject, which is also a valid name for a consumer.
// It writes each byte that is not plain as a URL does, such as %2E for a dot.
func Token(name string) string {
	if name == "" {
		return "%"
	}

	var token strings.Builder
	for _, b := range []byte(name) {
		if isPlainByte(b) {
			token.WriteByte(b)
		} else {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return token.String()
}

func isPlainByte(b byte) bool {
	isLetter := ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z')
	isDigit := '0' <= b && b <= '9'
	return isLetter || isDigit || b == '_' || b == '-'
}
