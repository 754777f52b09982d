package report

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// TiedNote keeps the reader from taking the periods that are shown for worse than all the others.
func TiedNote(tied int) string {
	return words.Count(tied, "other period") + words.Pick(tied, " is", " are") + " no better than the least of these."
}

// RunsOf returns the runs of some periods, by label.
func RunsOf(r Result, periods []int) map[string][]sink.Run {
	runs := map[string][]sink.Run{}
	for _, period := range periods {
		runs[r.Periods[period].Label] = nil
	}
	for _, run := range r.Runs {
		if own, ok := runs[run.Period]; ok {
			runs[run.Period] = append(own, run)
		}
	}
	return runs
}

func Ending(p *sink.Period) Cell {
	switch {
	case p.State == sink.Absent && p.Unfinished:
		return Cell{Text: "absent, and unfinished", Tone: Bad}
	case p.State == sink.Absent:
		return Cell{"absent", Faint}
	case p.State == sink.Missing && p.WaitsFor != "":
		return Cell{"missing: waits for ever", Bad}
	case p.State == sink.Missing:
		return Cell{"missing", Bad}
	}
	end := Cell{Text: string(p.State)}
	if p.State == sink.Stale {
		end.Tone = Wary
	}
	if late := p.WholeAt.Sub(p.DueAt); late > 0 {
		end.Text += fmt.Sprintf(", %s late", late.Rough())
	}
	if IsUnfinished(p) {
		end = Cell{end.Text + ", but unfinished", Bad}
	}
	return end
}
