package terminal

import (
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
)

// footnotes explains the marks in a table of tallies.
func (p *page) footnotes(results []report.Result) {
	if slices.ContainsFunc(results, func(r report.Result) bool { return r.Tally.Missing > 0 }) {
		p.line(report.Faint, report.MissingDelayNote)
	}
	if slices.ContainsFunc(results, func(r report.Result) bool { return r.Hindsight }) {
		p.line(report.Wary, report.HindsightNote)
	}
}
