package airflow

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

// row hands out the values of a query's row, from left to right. NULL is the zero value of each type.
type row struct {
	cells [][]byte
	err   error
}

// bytes returns a value that is valid only until the next row.
func (r *row) bytes() []byte {
	cell := r.cells[0]
	r.cells = r.cells[1:]
	return cell
}

func (r *row) text() string { return string(r.bytes()) }

func (r *row) flag() bool {
	cell := string(r.bytes())
	return cell == "1" || cell == "t" || cell == "true"
}

func (r *row) number() int {
	cell := r.bytes()
	if len(cell) == 0 {
		return 0
	}
	n, err := strconv.Atoi(string(cell))
	if err != nil {
		r.err = fmt.Errorf("%q is not a whole number", cell)
	}
	return n
}

func (r *row) time() time.Time {
	cell := r.bytes()
	if len(cell) == 0 {
		return time.Time{}
	}

	// Of all layouts, the library reads RFC 3339 by far the fastest. SQLite has no offset, and PostgreSQL has +00.
	var buffer [48]byte
	written := append(buffer[:0], bytes.TrimSuffix(cell, []byte("+00"))...)
	const dateLength, clockEnd = len(time.DateOnly), len(time.DateTime)
	if len(written) >= clockEnd {
		written[dateLength] = 'T'
		if !hasOffset(written) {
			written = append(written, 'Z')
		}
	}

	var instant time.Time
	if err := instant.UnmarshalText(written); err != nil {
		r.err = fmt.Errorf("%q is not a time", cell)
	}
	return instant.UTC()
}

// hasOffset reports whether a time, which is at least a date and a clock, ends in Z or in an offset such as +03:00.
func hasOffset(written []byte) bool {
	sign := written[len(written)-len("+03:00")]
	return sign == '+' || sign == '-' || written[len(written)-1] == 'Z'
}

// names gives each distinct text one string, so that a million rows do not allocate a million.
type names map[string]string

// maxNames bounds a map of names, which saves nothing when most texts are distinct.
const maxNames = 50_000

func (n names) of(text []byte) string {
	known, ok := n[string(text)]
	if ok {
		return known
	}

	known = string(text)
	if len(n) < maxNames {
		n[known] = known
	}
	return known
}
