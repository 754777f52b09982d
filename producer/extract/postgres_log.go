package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// logReader follows a slot with pgoutput, which sends whole transactions in the order of their commits.
type logReader struct {
	conn *pgconn.PgConn
	slot string
	// All that committed before position has been read. confirmed is how much of that the target has.
	position, confirmed int64
	// open is where the transaction in hand commits, or 0.
	open int64
	// relations holds each table's columns as they were for the changes that follow. They are sent only when they change.
	relations map[uint32]*pglogrepl.RelationMessage
}

func (s *postgresSource) openLog(ctx context.Context, from *transfer.State) error {
	if s.log != nil {
		return nil
	}
	err := whenFree(ctx, func() error {
		conn, err := location.ConnectSession(ctx, s.address, true)
		if err != nil {
			return err
		}
		// The server must wait for as long as the target takes. TCP's keepalives find a client that has gone.
		if err = conn.Exec(ctx, "SET wal_sender_timeout = 0").Close(); err == nil {
			err = pglogrepl.StartReplication(ctx, conn, location.Quote(from.Slot), pglogrepl.LSN(from.Position), pglogrepl.StartReplicationOptions{
				PluginArgs: []string{"proto_version '1'", "publication_names '" + from.Slot + "'"},
			})
		}
		if err != nil {
			location.HangUp(conn)
			return err
		}
		s.log = &logReader{conn: conn, slot: from.Slot, position: from.Position, confirmed: from.Position, relations: map[uint32]*pglogrepl.RelationMessage{}}
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot follow the slot %s: %w", from.Slot, err)
	}
	return nil
}

// closeLog ends the stream in good order, so that the server has taken in the last confirmation and freed the slot.
func (s *postgresSource) closeLog() {
	if s.log == nil {
		return
	}
	if conn := s.log.conn; !conn.IsClosed() && conn.Conn().SetDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = pglogrepl.SendStandbyCopyDone(context.Background(), conn) // the next run confirms again
	}
	location.HangUp(s.log.conn)
	s.log = nil
}

// confirm also asks the server how far it has read.
func (r *logReader) confirm(ctx context.Context, position int64) error {
	r.confirmed = position
	err := pglogrepl.SendStandbyStatusUpdate(ctx, r.conn, pglogrepl.StandbyStatusUpdate{WALWritePosition: pglogrepl.LSN(position), ReplyRequested: true})
	if err != nil {
		return fmt.Errorf("cannot confirm the slot's position: %w", err)
	}
	return nil
}

// read writes the changes of all transactions that committed before stop.
func (r *logReader) read(ctx context.Context, loads []*transfer.Load, tables map[*transfer.Load]*catalogue, stop int64, to *transfer.Writer) error {
	changes := &changeWriter{to: to, tables: map[uint32]*logged{}}
	for i, l := range loads {
		oid, _ := strconv.ParseUint(tables[l].oid, 10, 32) // the server wrote it
		changes.tables[uint32(oid)] = &logged{Load: l, index: i, catalogue: tables[l]}
	}
	// A context for each message would cost more than decoding it.
	defer context.AfterFunc(ctx, func() { _ = r.conn.Conn().Close() })()
	defer func() { _ = r.conn.Conn().SetReadDeadline(time.Time{}) }()
	for messages := 0; r.open < stop && (r.open > 0 || r.position < stop); messages++ {
		if messages%256 == 0 {
			_ = r.conn.Conn().SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // on a closed connection the read fails too
		}
		received, err := r.conn.ReceiveMessage(context.Background())
		switch message := received.(type) {
		case *pgproto3.CopyData:
			err = r.take(message.Data, changes)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = io.ErrUnexpectedEOF // the server is shutting down
		}
		if pgconn.Timeout(err) {
			// While it passes over other tables' changes, the server says nothing unless it is asked.
			messages, err = -1, r.confirm(ctx, r.confirmed)
		}
		if err != nil {
			return fmt.Errorf("cannot read the log of the source: %w", err)
		}
	}
	r.position = max(r.position, stop)
	for _, l := range loads {
		l.Next.Position = r.position
	}
	return nil
}

func (r *logReader) take(data []byte, changes *changeWriter) error {
	if data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if r.open == 0 {
			r.position = max(r.position, int64(keepalive.ServerWALEnd))
		}
		return err
	}
	wal, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return err
	}
	parsed, err := pglogrepl.Parse(wal.WALData)
	switch m := parsed.(type) {
	case *pglogrepl.BeginMessage:
		r.open = int64(m.FinalLSN)
	case *pglogrepl.CommitMessage:
		// Rows share positions, and theirs are not in the order of the commits. Only a commit's counts.
		r.open, r.position = 0, int64(m.TransactionEndLSN)
	case *pglogrepl.RelationMessage:
		r.relations[m.RelationID] = m
	case *pglogrepl.InsertMessage:
		return changes.write(r.relations[m.RelationID], nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		return changes.write(r.relations[m.RelationID], m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		return changes.write(r.relations[m.RelationID], m.OldTuple, nil)
	case *pglogrepl.TruncateMessage:
		for _, id := range m.RelationIDs {
			if t := changes.tables[id]; t != nil {
				err = errors.Join(err, changes.to.Write(transfer.Truncate, t.index, nil))
			}
		}
	}
	return err
}

// changeWriter turns the log's tuples into frames.
type changeWriter struct {
	to     *transfer.Writer
	tables map[uint32]*logged
	row    []byte
}

type logged struct {
	*transfer.Load
	*catalogue
	index int
	// places says where relation has each of the load's columns.
	relation *pglogrepl.RelationMessage
	places   []int
}

// match fails unless a change has the load's columns, with their types, and the key among those that identify a row.
func (t *logged) match(relation *pglogrepl.RelationMessage) error {
	t.relation, t.places = relation, nil
	for _, c := range t.columns {
		at := slices.IndexFunc(relation.Columns, func(sent *pglogrepl.RelationMessageColumn) bool {
			return sent.Name == c.Name && fmt.Sprint(sent.DataType, sent.TypeModifier) == c.typeID && (sent.Flags&1 != 0 || !slices.Contains(t.Next.Key, c.Name))
		})
		if c.generated {
			continue
		}
		if t.places = append(t.places, at); at < 0 {
			return transfer.ErrReshaped
		}
	}
	return nil
}

// write writes a change. There is no tuple before an insert, nor before an update that leaves the row's identity alone.
func (w *changeWriter) write(relation *pglogrepl.RelationMessage, before, after *pglogrepl.TupleData) error {
	t := w.tables[relation.RelationID]
	if t == nil {
		return nil
	}
	if t.relation != relation {
		if err := t.match(relation); err != nil {
			return err
		}
	}
	kind := transfer.Delete
	if w.row = w.row[:0]; after != nil {
		for _, place := range t.places {
			cell := after.Columns[place]
			if cell.DataType == pglogrepl.TupleDataTypeToast && before != nil && before.Columns[place].DataType == pglogrepl.TupleDataTypeText {
				cell = before.Columns[place]
			}
			w.row = appendTupleCell(w.row, cell)
		}
		if kind = transfer.Upsert; before == nil {
			before = after
		}
	}
	for _, i := range t.Key {
		w.row = appendTupleCell(w.row, before.Columns[t.places[i]])
	}
	return errors.Join(w.to.Count(t.Load, len(w.row)), w.to.Write(kind, t.index, w.row))
}

func appendTupleCell(row []byte, cell *pglogrepl.TupleDataColumn) []byte {
	class := transfer.Text
	switch cell.DataType {
	case pglogrepl.TupleDataTypeNull:
		class = transfer.Null
	case pglogrepl.TupleDataTypeToast:
		class = transfer.Unchanged
	}
	return transfer.Cell{Class: class, Data: cell.Data}.Append(row)
}
