package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// changeWriter turns the log's tuples into frames.
type changeWriter struct {
	to *engine.Writer
	// tables has the round's tables by OID. members also has their partitions.
	tables      map[uint32]*followedTable
	members     map[uint32]bool
	moneyDigits int
	row         []byte
}

type followedTable struct {
	index       int
	description *engine.Description
	columns     []catalogColumn
	// places says where the tuples that relation describes have each of the columns.
	relation *pglogrepl.RelationMessage
	places   []int
}

func (s *source) newChangeWriter(to *engine.Writer) *changeWriter {
	w := &changeWriter{
		to:          to,
		tables:      map[uint32]*followedTable{},
		members:     map[uint32]bool{},
		moneyDigits: s.server.MoneyDigits,
	}
	for i, table := range s.tables {
		w.tables[uint32(table.OID)] = &followedTable{index: i, description: &s.plans[i].Source, columns: table.read}
		for _, m := range table.members {
			w.members[uint32(m.OID)] = true
		}
	}
	return w
}

// checkMember is called for each table and partition that the log describes, which it does before the first change of
// each. One that is not known has come and gone since the last round, and has taken its rows along without a word.
func (w *changeWriter) checkMember(oid uint32) error {
	if !w.members[oid] {
		return engine.ErrReshaped
	}
	return nil
}

// match fails unless the changes that follow have the table's columns with their types, and identify a row as expected.
func (t *followedTable) match(relation *pglogrepl.RelationMessage) error {
	const inReplicaIdentity = 1

	t.relation = relation
	t.places = nil
	for i, column := range t.columns {
		at := slices.IndexFunc(relation.Columns, func(sent *pglogrepl.RelationMessageColumn) bool {
			return sent.Name == column.Name
		})
		if at < 0 {
			return engine.ErrReshaped
		}
		sent := relation.Columns[at]
		if fmt.Sprint(sent.DataType, sent.TypeModifier) != column.TypeID {
			return engine.ErrReshaped
		}
		identifies := t.description.WholeRows || slices.Contains(t.description.Key, i)
		if identifies && sent.Flags&inReplicaIdentity == 0 {
			return engine.ErrReshaped
		}
		t.places = append(t.places, at)
	}
	return nil
}

// write writes one change. before is nil for an insert, and after is nil for a delete.
func (w *changeWriter) write(relation *pglogrepl.RelationMessage, before, after *pglogrepl.TupleData) error {
	t := w.tables[relation.RelationID]
	if t == nil {
		return engine.ErrReshaped
	}
	if t.relation != relation {
		if err := t.match(relation); err != nil {
			return err
		}
	}

	kind := engine.Update
	w.row = w.row[:0]
	switch {
	case t.description.WholeRows && before != nil:
		w.appendRow(t, before, nil)
		kind = engine.Delete
		if after == nil {
			break
		}
		if err := w.to.Write(engine.Delete, t.index, w.row); err != nil {
			return err
		}
		w.row = w.row[:0]
		w.appendRow(t, after, before)
		kind = engine.Insert
	case before == nil:
		w.appendRow(t, after, nil)
		kind = engine.Insert
	case after == nil:
		w.appendKey(t, before)
		kind = engine.Delete
	default:
		w.appendRow(t, after, before)
		w.appendKey(t, before)
	}

	if err := w.to.Count(t.index, len(w.row)); err != nil {
		return fmt.Errorf("%s: %w", t.description.Relation, err)
	}
	return w.to.Write(kind, t.index, w.row)
}

// appendRow appends a tuple's values. A large value that it leaves out is taken from the old tuple, if that has it.
func (w *changeWriter) appendRow(t *followedTable, tuple, old *pglogrepl.TupleData) {
	for i, place := range t.places {
		cell := tuple.Columns[place]
		if cell.DataType == pglogrepl.TupleDataTypeToast && old != nil &&
			old.Columns[place].DataType == pglogrepl.TupleDataTypeText {
			cell = old.Columns[place]
		}
		w.appendCell(&t.columns[i], cell)
	}
}

func (w *changeWriter) appendKey(t *followedTable, tuple *pglogrepl.TupleData) {
	for _, i := range t.description.Key {
		w.appendCell(&t.columns[i], tuple.Columns[t.places[i]])
	}
}

func (w *changeWriter) appendCell(column *catalogColumn, cell *pglogrepl.TupleDataColumn) {
	value := engine.Value{Class: engine.TextValue, Data: cell.Data}
	switch {
	case cell.DataType == pglogrepl.TupleDataTypeNull:
		value.Class = engine.NullValue
	case cell.DataType == pglogrepl.TupleDataTypeToast:
		value.Class = engine.UnchangedValue
	case strings.HasPrefix(column.Builtin, "money"):
		value.Data = moneyToNumeric(cell.Data, w.moneyDigits)
	}
	w.row = engine.AppendValues(w.row, value)
}

func (w *changeWriter) truncate(oids []uint32) error {
	for _, oid := range oids {
		t := w.tables[oid]
		if t == nil {
			return engine.ErrReshaped
		}
		if err := w.to.Write(engine.Truncate, t.index, nil); err != nil {
			return err
		}
	}
	return nil
}
