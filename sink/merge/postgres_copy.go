package merge

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

func (p *postgres) fill(ctx context.Context, t *table, name string, columns []column, direct bool, next frames) (int64, error) {
	format := "text"
	if t.Binary && !t.fromLog() {
		format = "binary"
	}
	// Without FREEZE, a reader with an older snapshot would find the new table empty.
	tag, err := p.conn.CopyFrom(ctx, &copyReader{next: next, columns: columns}, fmt.Sprintf("COPY %s FROM STDIN (FORMAT %s, FREEZE %t)", name, format, direct))
	if err = explain(err); direct && location.HasCode(err, "23502") {
		err = fmt.Errorf("%w; %w", err, errBadKey)
	}
	return tag.RowsAffected(), err
}

// copyReader gives frames as the data of a COPY.
type copyReader struct {
	next       frames
	columns    []column
	cells      []transfer.Cell
	rest, line []byte
	err        error
}

func (r *copyReader) Read(into []byte) (size int, _ error) {
	for size < len(into) && r.err == nil {
		if len(r.rest) > 0 {
			copied := copy(into[size:], r.rest)
			size, r.rest = size+copied, r.rest[copied:]
			continue
		}
		var frame transfer.Frame
		if frame, r.err = r.next(); frame.Kind == transfer.Row {
			frame.Data = r.text(frame.Data)
		}
		r.rest = frame.Data
	}
	return size, r.err
}

func (r *copyReader) text(row []byte) []byte {
	r.cells, r.line = transfer.Cells(r.cells[:0], row), r.line[:0]
	for i, cell := range r.cells {
		switch {
		case cell.Class == transfer.Null || cell.Class == transfer.Unchanged:
			r.line = append(r.line, `\N`...)
		case cell.Class == transfer.Blob || r.columns[i].typ == "bytea" && r.columns[i].from == "":
			r.line = hex.AppendEncode(append(r.line, `\\x`...), cell.Data)
		default:
			for _, b := range cell.Data {
				if b == '\\' || b < ' ' {
					if at := strings.IndexByte("\\\t\n\r", b); at >= 0 {
						r.line, b = append(r.line, '\\'), `\tnr`[at]
					}
				}
				r.line = append(r.line, b)
			}
		}
		r.line = append(r.line, '\t')
	}
	r.line[len(r.line)-1] = '\n'
	return r.line
}
