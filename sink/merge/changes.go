package merge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/transfer"
)

const (
	// maxPending bounds the memory that changes take before they are merged, however large their transaction is.
	maxPending = 16 << 20
	// changeSize is about what a change takes beside its row.
	changeSize = 160
)

// changes keeps the last change of each key, so that the log can be merged as a set.
type changes struct {
	list  []change
	byKey map[string]int
	// cells and earlier are reused.
	cells, earlier []transfer.Cell
}

type change struct {
	key string
	// row is nil for a delete. It ends in the key under which the target has the values that are Unchanged.
	row []byte
}

func encode(out []byte, cells []transfer.Cell) []byte {
	for _, cell := range cells {
		out = cell.Append(out)
	}
	return out
}

func isUnchanged(cell transfer.Cell) bool { return cell.Class == transfer.Unchanged }

func (c *changes) set(key string, row []byte) {
	at, known := c.byKey[key]
	if !known {
		if at = len(c.list); at == 0 {
			c.byKey = map[string]int{}
		}
		c.byKey[key], c.list = at, append(c.list, change{key: key})
	}
	c.list[at].row = row
}

// add takes in an upsert or a delete, and returns the memory that it costs.
func (c *changes) add(l *transfer.Load, frame transfer.Frame) int {
	if frame.Kind == transfer.Delete {
		c.set(string(frame.Data), nil)
		return changeSize + len(frame.Data)
	}
	c.cells = transfer.Cells(c.cells[:0], frame.Data)
	width := len(l.Columns)
	before := string(encode(nil, c.cells[width:]))
	if at, known := c.byKey[before]; known && c.list[at].row != nil && slices.ContainsFunc(c.cells, isUnchanged) {
		// The target has not seen the change before this one yet.
		c.earlier = transfer.Cells(c.earlier[:0], c.list[at].row)
		for i, cell := range c.cells {
			if i >= width || isUnchanged(cell) {
				c.cells[i] = c.earlier[i]
			}
		}
	}
	var key []byte
	for _, i := range l.Key {
		key = c.cells[i].Append(key)
	}
	if before != string(key) {
		c.set(before, nil)
	}
	row := encode(make([]byte, 0, len(frame.Data)), c.cells)
	c.set(string(key), row)
	return changeSize + len(row)
}

// framesOf gives each row as a frame.
func framesOf(rows [][]byte) frames {
	return func() (frame transfer.Frame, err error) {
		if len(rows) == 0 {
			return frame, io.EOF
		}
		frame.Kind, frame.Data, rows = transfer.Row, rows[0], rows[1:]
		return frame, nil
	}
}

// stageChanges stages the keys to delete and the rows to write. A row ends in a mask, which has a 1 for each value that is Unchanged.
func (t *table) stageChanges(ctx context.Context) error {
	var keys, rows [][]byte
	unchanged, mask := make([]int64, len(t.Columns)), make([]byte, len(t.Columns))
	for _, c := range t.changes.list {
		if c.row == nil {
			keys = append(keys, []byte(c.key))
			continue
		}
		t.changes.cells = transfer.Cells(t.changes.cells[:0], c.row)
		for i, cell := range t.changes.cells[:len(mask)] {
			if mask[i] = '0'; isUnchanged(cell) {
				mask[i], unchanged[i] = '1', unchanged[i]+1
			}
		}
		rows = append(rows, transfer.Cell{Class: transfer.Text, Data: mask}.Append(c.row))
	}
	if t.changes = (changes{}); keys == nil && rows == nil {
		return nil
	}
	err := t.bind(ctx)
	if err == nil && keys != nil {
		err = t.fill(ctx, &t.keys, t.stageColumns("c", t.Key), framesOf(keys))
	}
	if err == nil && rows != nil {
		columns := slices.Concat(t.stageColumns("c", t.All()), t.stageColumns("was", t.Key), []column{{slot: "mask", staged: "text"}})
		err = t.fill(ctx, &t.rows, columns, framesOf(rows))
	}
	for i := 0; err == nil && i < len(unchanged); i++ {
		err = t.restore(ctx, i, unchanged[i])
	}
	return err
}

// restore gives a staged column the values that the log left out. Only the target has them.
func (t *table) restore(ctx context.Context, i int, count int64) error {
	if count == 0 {
		return nil
	}
	origin := t.each(t.Key, func(i int, c *column) string { return fmt.Sprint(held(i, c), " = s.was", i, c.cast) })
	restored, err := t.db.exec(ctx, fmt.Sprintf("UPDATE %s AS s SET c%d = %s FROM %s AS t WHERE substr(s.mask, %d, 1) = '1' AND %s",
		t.rows.name, i, held(i, &t.into[i])+t.into[i].uncast, t.Target.SQL(), i+1, strings.Join(origin, " AND ")))
	if err == nil && restored < count {
		return errors.New("it lacks a row that the source updated, and the log leaves out that row's large values: --resync loads every row again")
	}
	return err
}
