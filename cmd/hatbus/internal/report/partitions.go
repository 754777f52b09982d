package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

// PartitionsInOrder returns the partitions by label if they can all be shown, and else by how much they differ.
func PartitionsInOrder(r *reconcile.Result) []*reconcile.Partition {
	partitions := make([]*reconcile.Partition, len(r.Partitions))
	for i := range partitions {
		partitions[i] = &r.Partitions[i]
	}
	if len(partitions) <= ShownPartitions {
		return partitions
	}

	// A partition that a row moved into is not equal, yet has no differences: the row counts where it came from.
	weight := func(p *reconcile.Partition) int64 {
		if p.Equal {
			return -1
		}
		return p.Differences
	}
	slices.SortStableFunc(partitions, func(a, b *reconcile.Partition) int { return cmp.Compare(weight(b), weight(a)) })
	return partitions
}

// PartitionTable has the rows and the hashes of each partition.
func PartitionTable(partitions []*reconcile.Partition) Table {
	table := NewTable(
		TextColumn("partition"),
		FigureColumn("left rows"),
		FigureColumn("right rows"),
		FigureColumn("differ"),
		TextColumn("hashes"),
	)
	for _, p := range partitions {
		table.AddRow(
			Plain.Cell(p.Label),
			CountCell("rows", p.Left.Rows),
			CountCell("rows", p.Right.Rows),
			CountCell("wrong", p.Differences),
			hashesCell(p),
		)
	}
	return table
}

func hashesCell(p *reconcile.Partition) Cell {
	if p.Left.Hash == p.Right.Hash {
		return Good.Cell("both " + ShortHash(p.Left.Hash))
	}
	return Bad.Cell(ShortHash(p.Left.Hash) + " ≠ " + ShortHash(p.Right.Hash))
}

// ShortHash returns as much of a hash as a reader needs to tell it from another.
func ShortHash(hash string) string {
	const digits = 12
	return hash[:digits]
}

// PartitionSums describes the sums of each numeric column, such as "amount 10 ≠ 12".
func PartitionSums(p *reconcile.Partition) (differing, equal []string) {
	for i, name := range p.Left.Sums.Columns {
		left := p.Left.Sums.Values[i]
		right := p.Right.Sums.Values[i]
		if left == right {
			equal = append(equal, name+" "+left)
		} else {
			differing = append(differing, fmt.Sprintf("%s %s ≠ %s", name, left, right))
		}
	}
	return differing, equal
}
