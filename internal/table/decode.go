package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// Decode returns the text that r holds: without gzip, and in UTF-8 if it starts
// with a byte order mark. Other bytes pass unchanged, so that two values that
// differ in the file still differ afterwards.
func Decode(r io.Reader) (io.Reader, error) {
	text, _, err := decode(r)
	return text, err
}

// decode also says whether the text is r's very bytes, so that a place in one is the same place in the other.
func decode(r io.Reader) (_ io.Reader, verbatim bool, _ error) {
	buffered := bufio.NewReaderSize(r, bufferSize)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	if r = buffered; len(magic) > 0 && ' ' <= magic[0] && magic[0] <= '~' {
		return r, true, nil
	}
	if string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, false, damaged(err)
		}
		r = gzipReader{unzipped}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), false, nil
}

// gzipReader explains gzip's errors, of which "unexpected EOF" is the usual one.
type gzipReader struct{ io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(cause error) error {
	return fmt.Errorf("the gzip data is cut off or damaged (%w): copy or compress the file again", cause)
}

// peekLines shows the start of text, with lines that end in a line feed.
func (t *Text) peekLines(text io.Reader) (err error) {
	t.buffered = bufio.NewReaderSize(text, headSize)
	t.head, err = t.buffered.Peek(headSize)
	if (err == nil || errors.Is(err, io.EOF)) && bytes.IndexByte(t.head, '\n') < 0 && bytes.IndexByte(t.head, '\r') >= 0 {
		t.verbatim = false
		return t.peekLines(macLines{t.buffered})
	}
	return err
}

// macLines reads Excel's "CSV (Macintosh)", whose lines end in a carriage return alone.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// sniffSize is short, because a NUL further down may be a real cell's.
const sniffSize = 512

var binaryFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "this is an Excel workbook (xlsx) or a zip archive, not a text table: save the sheet as CSV, or unzip it"},
	{"\xd0\xcf\x11\xe0", "this is an Excel workbook (xls), not a text table: save the sheet as CSV"},
	{"PAR1", "this is a Parquet file, not a text table: export it as CSV"},
	{"SQLite format 3", "this is a SQLite database, not a text table: export the table as CSV"},
	{"", "this is not text, or it is UTF-16 with no byte order mark: save it as CSV in UTF-8, plain or gzipped"},
}

// refuseBinary goes by a NUL byte, and by the magic number only for the
// wording, since a column may well be named PAR1.
func refuseBinary(head []byte) error {
	if bytes.IndexByte(head[:min(len(head), sniffSize)], 0) < 0 {
		return nil
	}
	for _, format := range binaryFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return errors.New(format.advice)
		}
	}
	return nil
}

// ReadText returns at most so many bytes of a small file, decoded.
func ReadText(path string, most int64) (string, error) {
	opened, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	decoded, err := Decode(opened)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	text, err := io.ReadAll(io.LimitReader(decoded, most))
	return string(text), err
}
