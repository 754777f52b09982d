package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

// How much of a comparison a terminal shows.
const (
	shownSamples, shownPartitions, shownFindings = 10, 24, 20
	shownValue                                   = 44
	shownHash                                    = 12
	shownWarnings                                = 10
)

// ReconciledJSON writes a comparison.
func ReconciledJSON(to io.Writer, r *reconcile.Result) error {
	w := &jsonWriter{Writer: bufio.NewWriter(to)}
	w.open(struct {
		*reconcile.Result
		Samples    any `json:"samples,omitempty"`
		Partitions any `json:"partitions,omitempty"`
	}{Result: r}, "")
	writeList(w, "partitions", r.Partitions, "  ")
	writeList(w, "samples", r.Samples, "  ")
	return w.end("\n}\n")
}

// Reconciled shows a comparison.
func Reconciled(to io.Writer, r *reconcile.Result) error {
	p := newPage(to)
	sentence, t := reconciledVerdict(r)
	p.line(t, "%s", sentence)
	p.line(faint, "left:  %s, %s", r.Left.Name, words.Count(r.Left.Rows, "row"))
	p.line(faint, "right: %s, %s", r.Right.Name, words.Count(r.Right.Rows, "row"))
	p.line(faint, "%s", keyNote(r))
	for _, sentence := range notCompared(r) {
		p.line(wary, "%s", sentence)
	}

	warnings := reconciledWarnings(r, shownText)
	for _, warning := range warnings[:min(len(warnings), shownWarnings)] {
		p.blank()
		p.line(wary, "warning: %s", warning)
	}
	if more := len(warnings) - shownWarnings; more > 0 {
		p.line(faint, "and %s more; --report FILE shows them all", words.Number(more))
	}

	if len(r.Findings) > 0 {
		p.blank()
	}
	for _, f := range r.Findings[:min(len(r.Findings), shownFindings)] {
		p.line(strong, "%s", findingSentence(f))
		if f.Fix != "" {
			p.line(plain, "  %s", f.Fix)
		}
		// Wrapping would make one space of several.
		p.WriteString("  " + p.paint(faint, findingExample(r, f)) + "\n")
	}
	if more := len(r.Findings) - shownFindings; more > 0 {
		p.line(faint, "and %s more; --format json lists them all", words.Number(more))
	}

	if samples := r.Samples[:min(len(r.Samples), shownSamples)]; len(samples) > 0 {
		p.blank()
		p.table(sampleColumns(r, samples))
		if len(samples) < len(r.Samples) {
			p.line(faint, "These are the first by key; --out FILE lists every difference.")
		}
	}
	if shown, note := worstPartitions(r); len(shown) > 0 {
		p.blank()
		if p.table(partitionColumns(shown)); note != "" {
			p.line(faint, "%s", note)
		}
	}
	p.blank()
	p.line(faint, "%s", typesNote(r))
	return p.flush()
}

// worstPartitions returns all the partitions or, with a note, those that differ most.
func worstPartitions(r *reconcile.Result) (shown []*reconcile.Partition, note string) {
	shown = partitionsInOrder(r)
	if len(shown) <= shownPartitions {
		return shown, ""
	}
	note = fmt.Sprintf("These are %d of %s, those that differ most; --format json has all, with their sums.",
		shownPartitions, words.Count(len(shown), "partition"))
	return shown[:shownPartitions], note
}

// partitionsInOrder returns the partitions by label if they can all be shown, and else by how much they differ.
func partitionsInOrder(r *reconcile.Result) []*reconcile.Partition {
	all := make([]*reconcile.Partition, len(r.Partitions))
	for i := range all {
		all[i] = &r.Partitions[i]
	}
	if len(all) > shownPartitions {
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

func reconciledVerdict(r *reconcile.Result) (string, tone) {
	if r.Equal {
		sentence := fmt.Sprintf("The tables are equal: %s of %s match", words.Count(r.Left.Rows, "row"), words.Count(len(r.Columns), "column"))
		if parts := leftOut(r); parts != nil {
			sentence += ", leaving out " + words.List(parts, "and")
		}
		return sentence + ".", good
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
	return "The tables differ: " + cmp.Or(words.List(parts, "and"), "their hashes do") + ".", bad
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

// notCompared has a sentence for each thing that the verdict does not cover, unless a warning tells of it.
func notCompared(r *reconcile.Result) (sentences []string) {
	for _, omission := range r.NotCovered {
		if omission.Kind != reconcile.NotRead {
			sentences = append(sentences, "Not compared: "+omission.Text+".")
		}
	}
	return sentences
}

func keyNote(r *reconcile.Result) string {
	if len(r.Key) == 0 {
		return "With no key, the tables were compared as bags of rows; --key would pair the changed ones."
	}
	return "key:   " + strings.Join(r.Key, ", ")
}

// reconciledWarnings adds the columns that were equal only after normalising, and what to do about columns on one side.
// Show writes a value, of which the part around an index matters most.
func reconciledWarnings(r *reconcile.Result, show func(text string, around int) string) []string {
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

func findingSentence(f *reconcile.Finding) string {
	text := f.Column + ": " + words.Count(f.Rows, "row")
	if f.Pattern != "" {
		text += ", " + f.Pattern
	}
	return text + " (" + string(f.Cause) + ")"
}

func findingExample(r *reconcile.Result, f *reconcile.Finding) string {
	left, right := shownPair(&f.Example)
	return fmt.Sprintf("For %s: %s against %s", reconcile.KeyText(r.Key, f.Example.Key), left, right)
}

func typesNote(r *reconcile.Result) string {
	types := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		types[i] = c.Name + " " + string(c.Type)
	}
	return "Read as: " + strings.Join(types, ", ") + "."
}

func shownText(text string, around int) string {
	return `"` + spelledOut(words.Excerpt(text, around, shownValue)) + `"`
}

// shownPair returns both values of a difference. Of long ones it shows the place where they part.
func shownPair(d *reconcile.Difference) (left, right string) {
	parting := 0
	if d.Left != nil && d.Right != nil {
		parting = words.Parting(*d.Left, *d.Right)
	}
	show := func(value *string) string {
		switch {
		case d.Kind != reconcile.Changed:
			return words.Excerpt(*cmp.Or(value, new("")), 0, shownValue)
		case value == nil:
			return "NULL"
		}
		return shownText(*value, parting)
	}
	return show(d.Left), show(d.Right)
}

func sampleColumns(r *reconcile.Result, samples []reconcile.Difference) []column {
	type sample = reconcile.Difference
	var columns []column
	for i, name := range r.Key {
		columns = append(columns, columnOf(name, false, samples, func(d sample) cell { return cell{text: words.Excerpt(d.Key[i], 0, shownValue)} }))
	}
	return append(columns,
		columnOf("difference", false, samples, func(d sample) cell { return cell{text: cmp.Or(d.Column, strings.ReplaceAll(string(d.Kind), "_", " "))} }),
		columnOf("cause", false, samples, func(d sample) cell { return cell{text: string(d.Cause)} }),
		columnOf("left", false, samples, func(d sample) cell { left, _ := shownPair(&d); return cell{text: left} }),
		columnOf("right", false, samples, func(d sample) cell { _, right := shownPair(&d); return cell{text: right} }))
}

// partitionColumns has the sums in its last column.
func partitionColumns(partitions []*reconcile.Partition) []column {
	type partition = *reconcile.Partition
	return []column{
		columnOf("partition", false, partitions, func(p partition) cell { return cell{text: p.Label} }),
		columnOf("left rows", true, partitions, func(p partition) cell { return figure("", p.Left.Rows) }),
		columnOf("right rows", true, partitions, func(p partition) cell { return figure("", p.Right.Rows) }),
		columnOf("differ", true, partitions, func(p partition) cell { return figure("wrong", p.Differences) }),
		columnOf("hashes", false, partitions, func(p partition) cell {
			if p.Left.Hash == p.Right.Hash {
				return cell{"both " + p.Left.Hash[:shownHash], good}
			}
			return cell{p.Left.Hash[:shownHash] + " ≠ " + p.Right.Hash[:shownHash], bad}
		}),
		columnOf("sums", false, partitions, func(p partition) cell {
			differing, _ := partitionSums(p)
			switch {
			case len(differing) > 1:
				return cell{fmt.Sprintf("%s, and %d more", differing[0], len(differing)-1), bad}
			case len(differing) == 1:
				return cell{differing[0], bad}
			}
			return cell{text: fmt.Sprint(len(p.Left.Sums.Columns), " equal")}
		}),
	}
}

// partitionSums words each column's sums.
func partitionSums(p *reconcile.Partition) (differing, equal []string) {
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
