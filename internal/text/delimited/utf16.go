package delimited

import (
	"encoding/binary"
	"errors"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

var errHalfUnit = errors.New("the UTF-16 text ends in the middle of a character, so it is cut off: copy the file again")

// utf16Decoder turns UTF-16 that starts with a byte order mark into UTF-8.
//
// The decoder of x/text will not do for a comparison: it turns every lone surrogate into U+FFFD, so that two values
// that differ read alike. Here a lone surrogate gets the three bytes that its number would have in UTF-8.
type utf16Decoder struct {
	order    binary.ByteOrder
	pastMark bool
}

// Reset implements transform.Transformer.
func (d *utf16Decoder) Reset() { d.pastMark = false }

// Transform implements transform.Transformer.
func (d *utf16Decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const unitSize = 2
	if !d.pastMark && len(src) >= unitSize {
		d.pastMark = true
		read = unitSize
	}

	for len(src)-read >= unitSize {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}

		unit := rune(d.order.Uint16(src[read:]))
		if !utf16.IsSurrogate(unit) {
			written += utf8.EncodeRune(dst[written:], unit)
			read += unitSize
			continue
		}

		pair := utf8.RuneError
		if len(src)-read >= 2*unitSize {
			pair = utf16.DecodeRune(unit, rune(d.order.Uint16(src[read+unitSize:])))
		} else if !atEOF {
			return written, read, transform.ErrShortSrc
		}
		if pair != utf8.RuneError {
			written += utf8.EncodeRune(dst[written:], pair)
			read += 2 * unitSize
			continue
		}

		written += copy(dst[written:], []byte{0xe0 | byte(unit>>12), 0x80 | byte(unit>>6)&0x3f, 0x80 | byte(unit)&0x3f})
		read += unitSize
	}

	switch {
	case read == len(src):
		return written, read, nil
	case atEOF:
		return written, read, errHalfUnit
	}
	return written, read, transform.ErrShortSrc
}
