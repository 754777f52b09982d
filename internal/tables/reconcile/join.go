package reconcile

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/text/words"
)

// join walks both sides' entries by key. However many rows share one, it holds only two at a time.
type join struct {
	*layout
	sides    [2]*side
	from     [2]*cursor
	result   *Result
	findings findings
	samples  samples
	// repeated is the lowest key that repeats.
	repeated     []string
	lineEndTwins lineEndTwins
}

func newJoin(l *layout, sides [2]*side) *join {
	r := &Result{
		Format: canon.Version, Key: []string{}, Warnings: []string{}, Columns: make([]Column, len(l.compared)),
		Left: Table{Name: l.schemas[left].Name, OnlyColumns: l.only[left]}, Right: Table{Name: l.schemas[right].Name, OnlyColumns: l.only[right]},
	}
	for _, i := range l.key {
		r.Key = append(r.Key, l.compared[i].name)
	}
	return &join{layout: l, sides: sides, result: r, findings: findings{}, lineEndTwins: lineEndTwins{}}
}

func (j *join) run(ctx context.Context) error {
	var merging sync.WaitGroup
	defer merging.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l, r := j.sides[left].open(ctx, &merging), j.sides[right].open(ctx, &merging)
	for j.from = [...]*cursor{l, r}; len(l.block)+len(r.block) > 0; {
		if skipEqual(l, r); ctx.Err() != nil {
			break
		}
		lowest := l
		if len(l.block) == 0 || len(r.block) > 0 && comparePair(r.block[0].key, l.block[0].key) < 0 {
			lowest = r
		}
		if err := j.visit(ctx, lowest.block[0].key); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return cmp.Or(l.err, r.err)
}

// skipEqual passes over the keys of which there is nothing to say, which are most. It leaves each block its last entry.
func skipEqual(l, r *cursor) {
	for ; len(l.block) > 1 && len(r.block) > 1; l.block, r.block = l.block[1:], r.block[1:] {
		a, b := &l.block[0], &r.block[0]
		if a.key != b.key || a.row != b.row || a.spelling != b.spelling || a.late || b.late || l.block[1].key == a.key || r.block[1].key == a.key {
			return
		}
	}
}

// visit takes all the entries of one key from both sides.
func (j *join) visit(ctx context.Context, key [2]uint64) error {
	var (
		held [2]entry
		has  [2]bool
	)
	advance := func(side int) {
		if has[side] = j.from[side].peek(key) != nil; has[side] {
			held[side] = j.from[side].next()
		}
	}
	if l, r := j.from[left].peek(key), j.from[right].peek(key); l != nil && l.late || r != nil && r.late {
		return j.leaveOut(key)
	}
	advance(left)
	advance(right)
	repeats := j.from[left].peek(key) != nil || j.from[right].peek(key) != nil
	if repeats && j.key != nil {
		side := int(flag(!has[left]))
		if err := j.noteRepeat(side, &held[side]); err != nil {
			return err
		}
	}

	for has[left] || has[right] {
		var err error
		switch order := comparePair(held[left].row, held[right].row); {
		case has[left] && has[right] && (order == 0 || !repeats):
			if order != 0 || held[left].spelling != held[right].spelling {
				err = j.compareRows(&held)
			}
			advance(left)
			advance(right)
		default:
			side := int(flag(!has[left] || has[right] && order > 0))
			err = cmp.Or(j.noteLone(side, &held[side]), ctx.Err())
			advance(side)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveOut takes a late key's rows out of both sides. Those that are late themselves were never added.
func (j *join) leaveOut(key [2]uint64) error {
	var late *Difference
	for index, s := range j.sides {
		for j.from[index].peek(key) != nil {
			e := j.from[index].next()
			if e.outside {
				continue
			}
			if err := s.reload(&e); err != nil {
				return err
			}
			if late == nil {
				late = j.difference(LateKey, s)
			}
			if e.late {
				continue
			}
			if err := s.totals.add(s.label, &s.row, &s.hash, -1); err != nil {
				return err
			}
		}
	}
	if late == nil {
		return nil
	}
	j.result.Causes.Late++
	late.Cause = Late
	return j.report(late)
}

func (j *join) noteRepeat(side int, e *entry) error {
	if err := j.sides[side].reload(e); err != nil {
		return err
	}
	d := j.difference(DuplicateKey, j.sides[side])
	if j.result.Differences.DuplicateKeys++; j.repeated == nil || slices.CompareFunc(d.Key, j.repeated, compareValues) < 0 {
		j.repeated = d.shortened().Key
	}
	return j.report(d)
}

// noteLone reports a row that the other side lacks.
func (j *join) noteLone(side int, e *entry) error {
	s := j.sides[side]
	if err := s.reload(e); err != nil {
		return err
	}

	var row strings.Builder
	for i, c := range j.compared {
		if !slices.Contains(j.key, i) {
			value := "NULL"
			if text := s.written(i); text != nil {
				value = quoteIfNeeded(*text)
			}
			row.WriteString(", " + c.name + "=" + value)
		}
	}
	text := strings.TrimPrefix(row.String(), ", ")

	d := j.difference(OnlyLeft, s)
	d.Cause = Real
	if side == left {
		j.result.Differences.OnlyLeft++
		d.Left = &text
	} else {
		j.result.Differences.OnlyRight++
		d.Kind = OnlyRight
		d.Right = &text
	}

	j.result.Causes.Real++
	s.totals.partitions[string(s.label)].differences++
	j.lineEndTwins.add(s)
	return j.report(d)
}

// compareRows finds the cells of one key that differ, and those that are only written differently.
func (j *join) compareRows(entries *[2]entry) error {
	l, r := j.sides[left], j.sides[right]
	if err := cmp.Or(l.reload(&entries[left]), r.reload(&entries[right])); err != nil {
		return err
	}
	var causes []Cause
	for i, c := range j.compared {
		if bytes.Equal(l.row.Framed(i), r.row.Framed(i)) {
			if _, kind := l.row.Field(i); c.spelling && kind != canon.IsNull && !bytes.Equal(l.cell(c), r.cell(c)) {
				j.result.Columns[i].noteSpelling(l.cell(c), r.cell(c))
			}
			continue
		}
		d := j.difference(Changed, l)
		d.Column, d.Left, d.Right = c.name, l.written(i), r.written(i)
		var pattern string
		if d.Cause, pattern = explain(l.value(i), r.value(i)); !slices.Contains(causes, d.Cause) {
			causes = append(causes, d.Cause)
			*j.result.Causes.Of(d.Cause)++
		}
		j.findings.add(d, pattern)
		if err := j.report(d); err != nil {
			return err
		}
	}
	if causes != nil {
		j.result.Differences.Changed++
		l.totals.partitions[string(l.label)].differences++
	}
	return nil
}

func (c *Column) noteSpelling(l, r []byte) {
	c.Normalised++
	if c.Example == nil {
		parting := words.Parting(string(l), string(r))
		c.Example = []string{words.Excerpt(string(l), parting, maxShown), words.Excerpt(string(r), parting, maxShown)}
	}
}

func (j *join) difference(kind Kind, of *side) *Difference {
	d := &Difference{Kind: kind, Partition: string(of.label), Key: make([]string, len(j.key))}
	for at, i := range j.key {
		value, kind := of.row.Field(i)
		if d.Key[at] = string(value); kind == canon.IsNull {
			d.Key[at] = nullLabel
		}
	}
	return d
}

func (j *join) report(d *Difference) error {
	if j.samples.add(d); j.Each == nil {
		return nil
	}
	return j.Each(d)
}

// written returns a compared cell of the row in hand as the table has it, or nil for NULL.
func (s *side) written(i int) *string {
	cell := s.cell(s.compared[i])
	if _, kind := s.row.Field(i); kind == canon.IsNull {
		return nil
	}
	return new(string(cell))
}

func (s *side) value(i int) value {
	c := s.compared[i]
	v := value{written: s.cell(c), digits: c.in[s.index].Digits}
	v.canonical, v.kind = s.row.Field(i)
	v.clock = c.typ == canon.Time
	v.blob = c.typ == canon.Binary && s.rules[i].Blobs
	return v
}

func (j *join) describeColumns() {
	for i, c := range j.compared {
		described := &j.result.Columns[i]
		described.Name, described.Type, described.From = c.name, c.typ, c.from
	}
}
