package reconcile

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/canon"
)

const (
	maxPartitions = 100_000
	maxSums       = 500_000
)

var (
	errPartitions = errors.New("there are more partitions than the limit of 100,000: partition by a coarser column, or by day or month, as in --partition created_at:month")
	errSums       = errors.New("partitions × numeric columns is over the limit of 500,000: choose coarser partitions, narrow them with --from and --to, or --ignore some columns")
)

// totals is one side's evidence, as it adds up.
type totals struct {
	partitions map[string]*total
	last       *total
	// slots gives each compared column its place among a partition's sums. A column with no type gets one at its first number.
	slots  []slot
	summed int
}

type slot struct {
	place int
	// open says that the column has a place, and closed that it has turned out not to be numeric.
	open, closed bool
	declared     bool
}

type total struct {
	label             string
	rows, differences int64
	hash              canon.HashSum
	sums              []canon.Sum
}

func newTotals(columns []*column) totals {
	t := totals{partitions: map[string]*total{}, slots: make([]slot, len(columns))}
	for i, c := range columns {
		if t.slots[i].closed = c.typ != canon.Auto && c.typ != canon.Number; c.typ == canon.Number {
			t.slots[i] = slot{place: t.summed, open: true, declared: true}
			t.summed++
		}
	}
	return t
}

// add adds a row, or with a sign of -1 takes it out again.
func (t *totals) add(label []byte, row *canon.Row, hash *[32]byte, sign int64) error {
	if t.last == nil || t.last.label != string(label) {
		if t.last = t.partitions[string(label)]; t.last == nil {
			t.last = &total{label: string(label)}
			t.partitions[t.last.label] = t.last
			if err := t.check(len(t.partitions)); err != nil {
				return err
			}
		}
	}
	p := t.last
	p.rows += sign
	p.hash.Add(hash, sign)
	for i := range t.slots {
		s := &t.slots[i]
		if s.closed {
			continue
		}
		number, kind := row.Field(i)
		if kind != canon.IsNumber {
			s.closed = !s.declared && len(number) > 0
			continue
		}
		if !s.open {
			s.open, s.place = true, t.summed
			t.summed++
		}
		if s.place >= len(p.sums) {
			p.sums = append(p.sums, make([]canon.Sum, t.summed-len(p.sums))...)
		}
		row.AddTo(&p.sums[s.place], i, sign)
	}
	return nil
}

func (t *totals) check(partitions int) error {
	numeric := 0
	for _, s := range t.slots {
		numeric += int(flag(s.open && !s.closed))
	}
	switch {
	case partitions > maxPartitions:
		return errPartitions
	case partitions*numeric > maxSums:
		return errSums
	}
	return nil
}

// describePartitions gives both sides' evidence for each partition. A column is summed if it is numeric wherever it has values.
func (j *join) describePartitions() error {
	var (
		numeric []int
		names   []string
		labels  []string
	)
	for i, c := range j.compared {
		if l, r := j.sides[left].totals.slots[i], j.sides[right].totals.slots[i]; (l.open || r.open) && !l.closed && !r.closed {
			numeric, names = append(numeric, i), append(names, c.name)
		}
	}
	if j.partition == nil {
		labels = []string{wholeLabel}
	}
	for _, s := range j.sides {
		labels = slices.AppendSeq(labels, maps.Keys(s.totals.partitions))
	}
	slices.SortFunc(labels, compareValues)
	labels = slices.Compact(labels)
	if err := cmp.Or(j.sides[left].totals.check(len(labels)), j.sides[right].totals.check(len(labels))); err != nil {
		return err
	}

	j.result.Partitions = make([]Partition, len(labels))
	for i, label := range labels {
		p := &j.result.Partitions[i]
		p.Label = label
		for index, evidence := range [...]*Evidence{&p.Left, &p.Right} {
			t := &j.sides[index].totals
			own := cmp.Or(t.partitions[label], &total{})
			delete(t.partitions, label)
			*evidence, p.Differences = t.evidence(own, numeric, names), p.Differences+own.differences
		}
		p.Equal = p.Left.Rows == p.Right.Rows && p.Left.Hash == p.Right.Hash && p.Differences == 0
		j.result.Left.Rows, j.result.Right.Rows = j.result.Left.Rows+p.Left.Rows, j.result.Right.Rows+p.Right.Rows
	}
	return nil
}

func (t *totals) evidence(p *total, numeric []int, names []string) Evidence {
	e := Evidence{Rows: p.rows, Hash: p.hash.String(), Sums: Sums{names, make([]string, len(names))}}
	for i, column := range numeric {
		var sum canon.Sum
		if s := t.slots[column]; s.open && s.place < len(p.sums) {
			sum = p.sums[s.place]
		}
		if e.Sums.Values[i] = sum.String(); len(sum.NonFinite()) > 0 {
			if e.NonFinite == nil {
				e.NonFinite = map[string]map[string]int64{}
			}
			e.NonFinite[names[i]] = sum.NonFinite()
		}
	}
	return e
}

// compareValues sorts numbers by size, and before all other values, which it sorts as text.
func compareValues(a, b string) int {
	whole := func(text string) bool {
		return text != "" && text[0] != '0' && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	}
	if whole(a) && whole(b) {
		return cmp.Or(len(a)-len(b), strings.Compare(a, b))
	}
	size := func(text string) (float64, byte) {
		if text == "" || text[len(text)-1] > '9' || len(text) > 4 && text[4] == '-' {
			return 0, 1
		}
		value, err := strconv.ParseFloat(text, 64)
		return value, flag(err != nil)
	}
	x, xIsText := size(a)
	y, yIsText := size(b)
	return cmp.Or(cmp.Compare(xIsText, yIsText), cmp.Compare(x, y), cmp.Compare(a, b))
}
