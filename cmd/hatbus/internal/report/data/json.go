package data

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

// JSON writes any value, indented.
func JSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// jsonWriter writes long lists one item at a time and one a line, where encoding/json would hold a million of them
// in memory, several times over. It keeps the first error for finish to return.
type jsonWriter struct {
	out *bufio.Writer
	err error
}

func newJSONWriter(to io.Writer) *jsonWriter {
	return &jsonWriter{out: bufio.NewWriter(to)}
}

func (w *jsonWriter) text(text string) {
	_, _ = w.out.WriteString(text) // Flush reports any error
}

// encoded takes the two results of a call that marshals a value.
func (w *jsonWriter) encoded(value []byte, err error) {
	_, _ = w.out.Write(value) // Flush reports any error
	w.err = cmp.Or(w.err, err)
}

// openObject writes an object without its closing brace, so that lists can follow.
func (w *jsonWriter) openObject(object any, indent string) {
	whole, err := json.MarshalIndent(object, indent, "  ")
	w.encoded(bytes.TrimSuffix(whole, []byte("\n"+indent+"}")), err)
}

func (w *jsonWriter) closeObject(indent string) {
	w.text("\n" + indent + "}")
}

// writeList adds a field to the open object.
func writeList[T any](w *jsonWriter, key string, items []T, indent string) {
	w.text(",\n" + indent + `"` + key + `": [`)
	for i := range items {
		if i > 0 {
			w.text(",")
		}
		w.text("\n" + indent + "  ")
		w.encoded(json.Marshal(&items[i]))
	}
	if len(items) > 0 {
		w.text("\n" + indent)
	}
	w.text("]")
}

// finish ends the last line, and writes what is buffered.
func (w *jsonWriter) finish() error {
	if w.err != nil {
		return w.err
	}

	w.text("\n")
	return w.out.Flush()
}
