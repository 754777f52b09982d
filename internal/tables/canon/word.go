package canon

import "bytes"

var booleans = map[string]string{
	"true":  "true",
	"t":     "true",
	"1":     "true",
	"yes":   "true",
	"y":     "true",
	"false": "false",
	"f":     "false",
	"0":     "false",
	"no":    "false",
	"n":     "false",
}

// appendWord appends the spelling of a word from a list, in whatever case it is written.
func appendWord(out, cell []byte, words map[string]string) ([]byte, bool) {
	const longestWord = len("+infinity")

	word, ok := words[string(cell)]
	if !ok && len(cell) <= longestWord {
		word, ok = words[string(bytes.ToLower(cell))]
	}
	return append(out, word...), ok
}
