package extract

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// postgresEpoch is the year 2000, from which PostgreSQL counts microseconds.
const postgresEpoch = 946_684_800_000_000

// read runs one query. With a cursor, each row ends in its stamp as 8 bytes, which spares the table a second scan for the highest.
func (s *postgresSource) read(ctx context.Context, q query, to *transfer.Writer) (err error) {
	var selected []string
	for _, i := range q.columns {
		c := q.load.Columns[i]
		if selected = append(selected, location.Quote(c.Name)); c.Type != c.Plain {
			selected[len(selected)-1] += "::" + c.Plain
		}
	}
	where, see := "", func([]byte) {}
	if c := q.cursor; c != nil {
		typ, _ := cursorType(q.load) // Describe has checked it
		columns := quoted(q.load, q.load.Cursor, "%s")
		from, stamp, epoch := fmt.Sprint(c.from), fmt.Sprintf("coalesce(greatest(%s)::bigint, '%d')", strings.Join(columns, ", "), math.MinInt64), int64(0)
		if typ != asNumber {
			from = "'" + time.UnixMicro(max(c.from, time.Time{}.UnixMicro())).UTC().Format("2006-01-02 15:04:05.999999Z07") + "'::" + typ
			stamp, epoch = "coalesce(greatest("+strings.Join(columns, ", ")+")::timestamptz, '-infinity')", postgresEpoch
		}
		selected, where = append(selected, stamp), c.where(columns, from)
		see = func(stamp []byte) {
			if value := int64(binary.BigEndian.Uint64(stamp)); value != math.MinInt64 && value < math.MaxInt64-epoch {
				c.see(value + epoch)
			}
		}
	}
	sql := "SELECT " + strings.Join(selected, ", ") + " FROM " + q.load.SQL() + where
	defer func() {
		if cause, ok := errors.AsType[*pgconn.PgError](err); ok && cause.Routine == "check_enable_rls" {
			err = fmt.Errorf("%w; row security could hide rows: connect as a role with BYPASSRLS", err)
		}
	}()
	if q.load.Binary {
		rows := &copyWriter{query: q, to: to, see: see}
		if _, err := s.conn.CopyTo(ctx, rows, "COPY ("+sql+") TO STDOUT (FORMAT binary)"); err != nil {
			return err
		}
		return to.Write(transfer.Copy, q.table, rows.batch)
	}

	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	formats := append(make([]int16, len(q.columns)), 1)[:len(selected)]
	result := s.conn.ExecParams(ctx, sql, nil, nil, nil, formats)
	var row []byte
	for result.NextRow() {
		values := result.Values()
		see(values[len(values)-1])
		row = row[:0]
		for _, value := range values[:len(q.columns)] {
			if value == nil {
				row = transfer.Cell{}.Append(row)
			} else {
				row = transfer.Cell{Class: transfer.Text, Data: value}.Append(row)
			}
		}
		if err := errors.Join(q.count(to, len(row)), to.Write(transfer.Row, q.table, row)); err != nil {
			abandon() // or Close would read all the other rows
			_, _ = result.Close()
			return err
		}
	}
	_, err = result.Close()
	return err
}

// copyWriter takes a binary COPY, of which the server sends one row a message: the first after the header, and then a trailer.
type copyWriter struct {
	query
	to    *transfer.Writer
	see   func(stamp []byte)
	batch []byte
	begun bool
}

var copyTrailer = []byte{0xff, 0xff}

func (w *copyWriter) Write(message []byte) (int, error) {
	const headerSize, stampSize = 19, 4 + 8
	row := message
	if !w.begun {
		w.batch, row, w.begun = slices.Clone(row[:headerSize]), row[headerSize:], true
	}
	if bytes.Equal(row, copyTrailer) {
		w.batch = append(w.batch, row...)
		return len(message), nil
	}
	if w.cursor != nil {
		w.see(row[len(row)-8:])
		row = row[:len(row)-stampSize]
	}
	w.batch = append(binary.BigEndian.AppendUint16(w.batch, uint16(len(w.columns))), row[2:]...)
	err := w.count(w.to, 2*len(row))
	if err == nil && len(w.batch) >= transfer.BatchSize/4 {
		err, w.batch = w.to.Write(transfer.Copy, w.table, w.batch), w.batch[:0]
	}
	return len(message), err
}
