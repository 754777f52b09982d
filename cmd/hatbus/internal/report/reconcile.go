package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

// How much of a comparison a terminal shows.
const (
	ShownSamples, ShownPartitions, ShownFindings = 10, 24, 20
	ShownValue                                   = 44
	ShownHash                                    = 12
	ShownWarnings                                = 10
)

// PartitionsInOrder returns the partitions by label if they can all be shown, and else by how much they differ.
func PartitionsInOrder(r *reconcile.Result) []*reconcile.Partition {
	all := make([]*reconcile.Partition, len(r.Partitions))
	for i := range all {
		all[i] = &r.Partitions[i]
	}
	if len(all) > ShownPartitions {
		// A partition that a row moved into differs, though the row counts where it came from.
		weight := func(p *reconcile.Partition) int64 {
			if p.Equal {
				return -1
			}
			return p.Differences
		}
		slices.SortStableFunc(all, func(a, b *reconcile.Partition) int { return cmp.Compare(weight(b), weight(a)) })
	}
	return all
}

func ReconciledVerdict(r *reconcile.Result) (string, Tone) {
	if r.Equal {
		sentence := fmt.Sprintf("The tables are equal: %s of %s match", words.Count(r.Left.Rows, "row"), words.Count(len(r.Columns), "column"))
		if parts := leftOut(r); parts != nil {
			sentence += ", leaving out " + words.List(parts, "and")
		}
		return sentence + ".", Good
	}

	var parts []string
	add := func(count int64, one, many string) {
		if count > 0 {
			parts = append(parts, words.Count(count, "row")+" "+words.Pick(count, one, many))
		}
	}
	add(r.Differences.Changed, "has changed", "have changed")
	add(r.Differences.OnlyLeft, "is only on the left", "are only on the left")
	add(r.Differences.OnlyRight, "is only on the right", "are only on the right")
	for i, names := range [...][]string{r.Left.OnlyColumns, r.Right.OnlyColumns} {
		if len(names) > 0 {
			side := [...]string{"left", "right"}[i]
			parts = append(parts, fmt.Sprintf("only the %s has the %s %s", side, words.Pick(len(names), "column", "columns"), strings.Join(names, ", ")))
		}
	}
	if r.TooLate {
		parts = append(parts, lateKeys(r)+", which is more than --max-late allows")
	}
	return "The tables differ: " + cmp.Or(words.List(parts, "and"), "their hashes do") + ".", Bad
}

func lateKeys(r *reconcile.Result) string {
	return words.Count(r.Causes.Late, "key") + " changed after the cutoff"
}

// leftOut names in a few words what the user's flags took out of a comparison.
func leftOut(r *reconcile.Result) (parts []string) {
	for _, omission := range r.NotCovered {
		switch omission.Kind {
		case reconcile.IgnoredColumns:
			parts = append(parts, words.Count(len(omission.Columns), "ignored column"))
		case reconcile.OutsideRange:
			if outside := max(r.Left.Outside, r.Right.Outside); outside > 0 {
				parts = append(parts, words.Count(outside, "row")+" of other partitions")
			}
		case reconcile.AfterCutoff:
			parts = append(parts, lateKeys(r))
		case reconcile.LineEnds:
			parts = append(parts, "line ends")
		}
	}
	return parts
}

// NotCompared has a sentence for each thing that the verdict does not cover, unless a warning tells of it.
func NotCompared(r *reconcile.Result) (sentences []string) {
	for _, omission := range r.NotCovered {
		if omission.Kind != reconcile.NotRead {
			sentences = append(sentences, "Not compared: "+omission.Text+".")
		}
	}
	return sentences
}

func KeyNote(r *reconcile.Result) string {
	if len(r.Key) == 0 {
		return "With no key, the tables were compared as bags of rows; --key would pair the changed ones."
	}
	return "key:   " + strings.Join(r.Key, ", ")
}

// ReconciledWarnings adds the columns that were equal only after normalising, and what to do about columns on one side.
// Show writes a value, of which the part around an index matters most.
func ReconciledWarnings(r *reconcile.Result, show func(text string, around int) string) []string {
	warnings := slices.Clone(r.Warnings)
	for _, c := range r.Columns {
		if c.Normalised == 0 {
			continue
		}
		rows := words.Count(c.Normalised, "row") + words.Pick(c.Normalised, " is", " are")
		parting := words.Parting(c.Example[0], c.Example[1])
		warnings = append(warnings, fmt.Sprintf(
			"%s: %s equal only after normalising, such as %s and %s; if the spelling matters, give --type %s",
			c.Name, rows, show(c.Example[0], parting), show(c.Example[1], parting), words.Shell(c.Name+"=text")))
	}
	if len(r.Left.OnlyColumns)+len(r.Right.OnlyColumns) > 0 {
		warnings = append(warnings, "a column on one side only is a difference: pair it with --map OLD=NEW, or leave it out with --ignore")
	}
	return warnings
}

func FindingSentence(f *reconcile.Finding) string {
	text := f.Column + ": " + words.Count(f.Rows, "row")
	if f.Pattern != "" {
		text += ", " + f.Pattern
	}
	return text + " (" + string(f.Cause) + ")"
}

func TypesNote(r *reconcile.Result) string {
	types := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		types[i] = c.Name + " " + string(c.Type)
	}
	return "Read as: " + strings.Join(types, ", ") + "."
}

// PartitionColumns has the sums in its last column.
func PartitionColumns(partitions []*reconcile.Partition) []Column {
	type partition = *reconcile.Partition
	return []Column{
		ColumnOf("partition", false, partitions, func(p partition) Cell { return Cell{Text: p.Label} }),
		ColumnOf("left rows", true, partitions, func(p partition) Cell { return Figure("", p.Left.Rows) }),
		ColumnOf("right rows", true, partitions, func(p partition) Cell { return Figure("", p.Right.Rows) }),
		ColumnOf("differ", true, partitions, func(p partition) Cell { return Figure("wrong", p.Differences) }),
		ColumnOf("hashes", false, partitions, func(p partition) Cell {
			if p.Left.Hash == p.Right.Hash {
				return Cell{"both " + p.Left.Hash[:ShownHash], Good}
			}
			return Cell{p.Left.Hash[:ShownHash] + " ≠ " + p.Right.Hash[:ShownHash], Bad}
		}),
		ColumnOf("sums", false, partitions, func(p partition) Cell {
			differing, _ := PartitionSums(p)
			switch {
			case len(differing) > 1:
				return Cell{fmt.Sprintf("%s, and %d more", differing[0], len(differing)-1), Bad}
			case len(differing) == 1:
				return Cell{differing[0], Bad}
			}
			return Cell{Text: fmt.Sprint(len(p.Left.Sums.Columns), " equal")}
		}),
	}
}

// PartitionSums words each column's sums.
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
