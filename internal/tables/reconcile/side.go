package reconcile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// side reads one table's rows: first all of them, and later again those that differ.
type side struct {
	*layout
	*spill
	index int
	reads []int
	// rules is by compared column, and spelt lists those whose spelling is watched.
	rules []canon.Rule
	spelt []int
	place func() string
	// again is the table, if it can give its rows again. Else they are stored.
	again engine.Revisitor
	// read counts all rows, and inRange those of the chosen partitions.
	read, inRange int
	totals        totals
	shapes        []shapes
	// emptied is set, by compared column, once a table that tells NULL from the empty text has had that read as NULL.
	// blurs says that this can happen.
	emptied []bool
	blurs   bool

	// These describe the row in hand.
	cells [][]byte
	row   canon.Row
	hash  [32]byte
	label []byte

	// stamps reads the partition column and the changed-at column as instants.
	stamps  [2]canon.Rule
	scratch []byte
}

func newSide(l *layout, index int) (*side, error) {
	spill, err := newSpill(l.TempDir)
	s := &side{
		layout: l, spill: spill, index: index, reads: l.reads[index], place: func() string { return l.schemas[index].Name },
		totals: newTotals(l.compared), shapes: make([]shapes, len(l.compared)),
	}
	s.emptied = make([]bool, len(l.compared))
	s.blurs = l.Null == nil && !l.schemas[index].Text && l.schemas[1-index].Text
	for i, c := range l.compared {
		s.rules = append(s.rules, c.rule[index])
		if c.spelling {
			s.spelt = append(s.spelt, i)
		}
	}
	for i, c := range []*column{l.partition, l.changedAt} {
		if c != nil && c.in[index] != nil {
			s.stamps[i] = l.ruleFor(c, index, canon.Instant)
			s.stamps[i].Lenient = false
		}
	}
	return s, err
}

// load makes a row the one in hand.
func (s *side) load(cells [][]byte) error {
	s.cells = cells
	s.row.Reset()
	// The compared columns are the first that are read, and in their order.
	size := 0
	for i, cell := range cells[:len(s.rules)] {
		if size += len(cell); size > delimited.MaxRow {
			return fmt.Errorf("%s: the row is larger than the limit of 64 MiB: leave out the column %s with --ignore", s.place(), delimited.Quote(s.compared[i].name))
		}
		if err := s.row.Add(&s.rules[i], cell); err != nil {
			return s.misread(s.compared[i], &s.rules[i], err)
		}
	}
	s.hash = s.row.Hash()
	return s.findLabel()
}

// reload makes a stored row the one in hand.
func (s *side) reload(e *entry) error {
	fetch := s.fetch
	if s.again != nil {
		fetch = s.again.Revisit
	}
	cells, err := fetch(e.offset)
	if err == nil {
		err = s.load(cells)
	}
	if s.again != nil && (err != nil || s.halfHash() != e.row) {
		return fmt.Errorf("%s changed while it was being compared: run again once nothing writes to it", s.schemas[s.index].Name)
	}
	return err
}

func (s *side) halfHash() [2]uint64 {
	return [...]uint64{binary.BigEndian.Uint64(s.hash[:]), binary.BigEndian.Uint64(s.hash[8:])}
}

func (s *side) cell(c *column) []byte { return s.cells[c.cell[s.index]] }

// take adds a row that is read for the first time.
func (s *side) take(cells [][]byte) error {
	if err := s.load(cells); err != nil {
		return err
	}
	e := entry{row: s.halfHash(), outside: !s.chosen(s.label)}
	var err error
	if e.late, err = s.isLate(); err != nil || e.outside && !e.late {
		// A late row counts outside the range too: the change may be what moved it there.
		return err
	}
	if s.inRange += int(flag(!e.outside)); !e.late {
		if err := s.totals.add(s.label, &s.row, &s.hash, 1); err != nil {
			return err
		}
	}

	if e.key = e.row; s.key != nil {
		s.scratch = s.scratch[:0]
		for _, i := range s.key {
			s.scratch = append(s.scratch, s.row.Framed(i)...)
		}
		hash := xxh3.Hash128(s.scratch)
		e.key = [2]uint64{hash.Hi, hash.Lo}
	}
	for _, i := range s.spelt {
		cell := cells[i]
		if _, kind := s.row.Field(i); s.shapes[i].mayLearn(cell, kind, s.Comma) {
			s.shapes[i].note(s, cell, kind)
		}
		if s.row.Respelt(i, cell) {
			e.spelling += uint32(xxh3.HashSeed(cell, uint64(i)))
		}
	}
	for i := 0; s.blurs && i < len(s.emptied); i++ {
		s.emptied[i] = s.emptied[i] || len(cells[i]) == 0 && cells[i] != nil
	}
	if s.again != nil {
		e.offset = s.again.Offset()
	} else if e.offset, err = s.store(cells); err != nil {
		return err
	}
	return s.add(&e)
}

// instant returns a column's cell as a canonical instant, or nil if it is NULL.
func (s *side) instant(c *column, rule *canon.Rule) ([]byte, error) {
	if i := slices.Index(s.compared, c); i >= 0 {
		if canonical, kind := s.row.Field(i); kind == canon.IsInstant {
			return canonical, nil
		}
	}
	canonical, kind, err := rule.Append(s.scratch[:0], s.cell(c))
	if s.scratch = canonical; err != nil {
		return nil, s.misread(c, rule, err)
	} else if kind == canon.IsNull || len(canonical) == 0 {
		return nil, nil
	}
	return canonical, nil
}

func (s *side) isLate() (bool, error) {
	if s.changedAt == nil || s.changedAt.in[s.index] == nil {
		return false, nil
	}
	stamp, err := s.instant(s.changedAt, &s.stamps[1])
	// The word infinity is no stamp.
	if err != nil || bytes.IndexByte(stamp, 'T') < 0 {
		return false, err
	}
	// Without their Z, canonical instants sort as text.
	order := bytes.Compare(bytes.TrimSuffix(stamp, []byte("Z")), bytes.TrimSuffix(s.cutoff, []byte("Z")))
	return order > 0 || hasLongYear(stamp), nil
}

// hasLongYear reports whether a canonical date or instant lies after 9999, and so does not sort as text.
func hasLongYear(dated []byte) bool { return bytes.IndexByte(dated, '-') > len("9999") }

const (
	wholeLabel = "all"
	nullLabel  = "(null)"
	// maxLabel keeps 100,000 labels small.
	maxLabel = 256
)

// findLabel names the partition of the row in hand.
func (s *side) findLabel() error {
	switch {
	case s.partition == nil:
		s.label = append(s.label[:0], wholeLabel...)
		return nil
	case s.By == "":
		return s.labelByValue()
	}
	return s.labelByPeriod()
}

func (s *side) labelByValue() error {
	rule := &s.partition.rule[s.index]
	label, kind, err := rule.Append(s.label[:0], s.cell(s.partition))
	s.label = label
	switch {
	case err != nil:
		return s.misread(s.partition, rule, err)
	case len(label) > maxLabel:
		return fmt.Errorf("%s: the value of %s is longer than the %d bytes of a label: partition by another column",
			s.place(), delimited.Quote(s.partition.name), maxLabel)
	case kind == canon.IsNull:
		s.label = append(label, nullLabel...)
	}
	return nil
}

// labelByPeriod cuts days and months in the zone. The word infinity is its own label.
func (s *side) labelByPeriod() error {
	stamp, err := s.instant(s.partition, &s.stamps[0])
	if stamp == nil {
		s.label = append(s.label[:0], nullLabel...)
		return err
	}

	s.label = append(s.label[:0], stamp...)
	if s.Zone != time.UTC {
		if at, _, ok := canon.SplitInstant(stamp); ok {
			s.label = at.In(s.Zone).AppendFormat(s.label[:0], time.RFC3339)
		}
	}

	end := bytes.IndexByte(s.label, 'T')
	if end < 0 {
		return nil
	}
	if s.By == "month" {
		end -= len("-14")
	}
	s.label = s.label[:end]
	return nil
}

// chosen reports whether a partition lies within --from and --to. A month's bound holds all its days, and a day's its month.
func (l *layout) chosen(label []byte) bool {
	if l.From == "" && l.To == "" {
		return true
	}
	order := func(bound string) int {
		if l.By == "" && !canon.HasISODate(label) && l.partition.typ != canon.Date && l.partition.typ != canon.Instant {
			return compareValues(string(label), bound)
		}
		if hasLongYear(label) {
			return 1
		}
		shorter := min(len(label), len(bound))
		return bytes.Compare(label[:shorter], []byte(bound[:shorter]))
	}
	return string(label) != nullLabel && (l.From == "" || order(l.From) >= 0) && (l.To == "" || order(l.To) <= 0)
}
