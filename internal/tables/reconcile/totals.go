package reconcile

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/tables/canon"
)

const (
	maxPartitions = 100_000
	maxSums       = 500_000
)

var (
	errTooManyPartitions = errors.New("there are more partitions than the limit of 100,000: " +
		"partition by a coarser column, or by day or month, as in --partition created_at:month")
	errTooManySums = errors.New("partitions × numeric columns is over the limit of 500,000: " +
		"choose coarser partitions, narrow them with --from and --to, or --ignore some columns")
)

// totals is one side's evidence, as it adds up.
type totals struct {
	partitions map[string]*partitionTotal
	// last is the partition of the last row, which is often that of the next.
	last *partitionTotal
	// columns has an entry for each compared column. places counts those that have been given a place.
	columns []columnSum
	places  int
}

// columnSum says whether a column is summed. One with no type is summed from its first number until its first text.
type columnSum struct {
	// hasPlace says that place indexes the sums of each partition.
	hasPlace bool
	place    int
	// declared says that its type is a number, and notNumeric that it has turned out to hold something else.
	declared   bool
	notNumeric bool
}

type partitionTotal struct {
	label       string
	rows        int64
	differences int64
	hash        canon.HashSum
	sums        []canon.Sum
}

func newTotals(columns []*column) totals {
	t := totals{partitions: map[string]*partitionTotal{}, columns: make([]columnSum, len(columns))}
	for i, c := range columns {
		switch c.typ {
		case canon.Auto:
		case canon.Number:
			t.columns[i].declared = true
			t.givePlace(&t.columns[i])
		default:
			t.columns[i].notNumeric = true
		}
	}
	return t
}

func (t *totals) givePlace(column *columnSum) {
	column.hasPlace = true
	column.place = t.places
	t.places++
}

// add adds a row, or with a sign of -1 takes it out again.
func (t *totals) add(label []byte, row *canon.Row, hash *[32]byte, sign int64) error {
	if t.last == nil || t.last.label != string(label) {
		if err := t.turnTo(label); err != nil {
			return err
		}
	}
	partition := t.last
	partition.rows += sign
	partition.hash.Add(hash, sign)

	for i := range t.columns {
		column := &t.columns[i]
		if column.notNumeric {
			continue
		}
		cell, kind := row.Field(i)
		if kind != canon.IsNumber {
			column.notNumeric = !column.declared && len(cell) > 0
			continue
		}

		if !column.hasPlace {
			t.givePlace(column)
		}
		if column.place >= len(partition.sums) {
			partition.sums = append(partition.sums, make([]canon.Sum, t.places-len(partition.sums))...)
		}
		row.AddTo(&partition.sums[column.place], i, sign)
	}
	return nil
}

// turnTo makes a partition the last one, and adds it if it is new.
func (t *totals) turnTo(label []byte) error {
	t.last = t.partitions[string(label)]
	if t.last != nil {
		return nil
	}
	t.last = &partitionTotal{label: string(label)}
	t.partitions[t.last.label] = t.last
	return t.checkLimits(len(t.partitions))
}

func (t *totals) checkLimits(partitions int) error {
	summed := 0
	for _, column := range t.columns {
		if column.hasPlace && !column.notNumeric {
			summed++
		}
	}

	switch {
	case partitions > maxPartitions:
		return errTooManyPartitions
	case partitions*summed > maxSums:
		return errTooManySums
	}
	return nil
}

// numericColumns are the compared columns that hold only numbers on both sides, and at least one.
type numericColumns struct {
	indexes []int
	names   []string
}

func (j *join) numericColumns() numericColumns {
	var numeric numericColumns
	for i, c := range j.compared {
		l := j.sides[left].totals.columns[i]
		r := j.sides[right].totals.columns[i]
		if (l.hasPlace || r.hasPlace) && !l.notNumeric && !r.notNumeric {
			numeric.indexes = append(numeric.indexes, i)
			numeric.names = append(numeric.names, c.name)
		}
	}
	return numeric
}

// labels returns the sorted labels of the partitions of either side.
func (j *join) labels() []string {
	if j.partition == nil {
		return []string{wholeLabel}
	}
	var labels []string
	for _, s := range j.sides {
		labels = slices.AppendSeq(labels, maps.Keys(s.totals.partitions))
	}
	slices.SortFunc(labels, compareValues)
	return slices.Compact(labels)
}

// describePartitions gives both sides' evidence for each partition.
func (j *join) describePartitions() error {
	labels := j.labels()
	for _, s := range j.sides {
		if err := s.totals.checkLimits(len(labels)); err != nil {
			return err
		}
	}

	numeric := j.numericColumns()
	j.result.Partitions = make([]Partition, len(labels))
	for i, label := range labels {
		l, leftDifferences := j.sides[left].totals.takeEvidence(label, numeric)
		r, rightDifferences := j.sides[right].totals.takeEvidence(label, numeric)
		differences := leftDifferences + rightDifferences

		j.result.Partitions[i] = Partition{
			Label:       label,
			Equal:       l.Rows == r.Rows && l.Hash == r.Hash && differences == 0,
			Differences: differences,
			Left:        l,
			Right:       r,
		}
		j.result.Left.Rows += l.Rows
		j.result.Right.Rows += r.Rows
	}
	return nil
}

// takeEvidence describes a partition, and frees the memory of its total.
func (t *totals) takeEvidence(label string, numeric numericColumns) (e Evidence, differences int64) {
	partition := cmp.Or(t.partitions[label], &partitionTotal{})
	delete(t.partitions, label)

	e.Rows = partition.rows
	e.Hash = partition.hash.String()
	e.Sums = Sums{Columns: numeric.names, Values: make([]string, len(numeric.names))}
	for i, index := range numeric.indexes {
		var sum canon.Sum
		if column := t.columns[index]; column.hasPlace && column.place < len(partition.sums) {
			sum = partition.sums[column.place]
		}
		e.Sums.Values[i] = sum.String()

		nonFinite := sum.NonFinite()
		if len(nonFinite) == 0 {
			continue
		}
		if e.NonFinite == nil {
			e.NonFinite = map[string]map[string]int64{}
		}
		e.NonFinite[numeric.names[i]] = nonFinite
	}
	return e, partition.differences
}
