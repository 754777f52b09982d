package canon

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

var booleans = map[string]string{
	"true": "true", "t": "true", "1": "true", "yes": "true", "y": "true",
	"false": "false", "f": "false", "0": "false", "no": "false", "n": "false",
}

// appendWord appends the spelling of a word from a list, in whatever case it is written.
func appendWord(out, cell []byte, words map[string]string) ([]byte, bool) {
	word, ok := words[string(cell)]
	if !ok && len(cell) <= len("+infinity") {
		word, ok = words[string(bytes.ToLower(cell))]
	}
	return append(out, word...), ok
}

var byteEscape = regexp.MustCompile(`\\x[[:xdigit:]]{2}`)

// appendBinary appends bytes as PostgreSQL writes them.
func appendBinary(out, cell []byte) []byte {
	return hex.AppendEncode(append(out, `\x`...), decodeBinary(cell))
}

// decodeBinary reads hexadecimal, after \x, 0x or nothing, and else text in which \x00 is one byte, as DuckDB writes it.
// It never returns nil.
func decodeBinary(cell []byte) []byte {
	trimmed := bytes.TrimSpace(cell)
	hexDigits, prefixed := bytes.CutPrefix(trimmed, []byte(`\x`))
	if !prefixed {
		hexDigits = bytes.TrimPrefix(trimmed, []byte("0x"))
	}
	data, err := hex.AppendDecode([]byte{}, hexDigits)
	if err == nil && (len(trimmed) > 0 || len(cell) == 0) {
		return data
	}

	return byteEscape.ReplaceAllFunc(cell, func(escape []byte) []byte {
		decoded, _ := hex.AppendDecode(nil, escape[2:]) // the pattern admits only two digits
		return decoded
	})
}

func appendUUID(out, cell []byte) ([]byte, bool) {
	var id [16]byte
	plain := bytes.ReplaceAll(bytes.TrimPrefix(bytes.Trim(cell, "{}"), []byte(`\x`)), []byte("-"), nil)
	if len(plain) != 2*len(id) {
		return out, false
	}
	if _, err := hex.Decode(id[:], plain); err != nil {
		return out, false
	}
	for _, part := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		out = append(hex.AppendEncode(out, part), '-')
	}
	return hex.AppendEncode(out, id[10:]), true
}

// appendJSON appends JSON with sorted keys, exact numbers and no space.
func appendJSON(out, cell []byte) ([]byte, bool) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(cell))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || decoder.InputOffset() < int64(len(cell)) {
		return out, false
	}

	text := bytes.NewBuffer(out)
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(exactNumbers(value)) != nil {
		return out, false
	}
	done := bytes.TrimSuffix(text.Bytes(), []byte("\n"))

	// The decoder turns all that is not Unicode into U+FFFD, which would make different cells equal.
	replaced := bytes.ContainsRune(done[len(out):], utf8.RuneError)
	if replaced && !jsontext.Value(cell).IsValid(jsontext.AllowDuplicateNames(true)) {
		return append(out, cell...), true
	}
	return done, true
}

func exactNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if exact, ok := appendNumber(nil, []byte(v), false, true); ok {
			return json.Number(exact)
		}
	case []any:
		for i := range v {
			v[i] = exactNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = exactNumbers(v[key])
		}
	}
	return value
}
