package terminal

import (
	"cmp"
	"io"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Import shows what was imported, its back-test, and what is unknown. path is the scenario's file, if it is kept.
func Import(to io.Writer, r *importer.Result, path string) error {
	p := newPrinter(to)
	p.line(report.Strong, r.Summary)
	for _, note := range r.Notes {
		p.note(note)
	}

	p.blank()
	p.backtest(&r.Backtest)

	if len(r.Draft.Unknown) > 0 {
		p.blank()
		p.line(report.Strong, "What could not be known")
	}
	for _, sentence := range r.Draft.Unknown {
		p.item(sentence)
	}

	const examplePath = "pipeline.yaml"
	if path == "" {
		p.blank()
		p.line(report.Faint, "Nothing was written. To keep the scenario, add --out "+examplePath+".")
	}
	for _, question := range r.Questions {
		p.blank()
		p.question(question, cmp.Or(path, examplePath))
	}
	return p.flush()
}

func (p *printer) backtest(b *importer.Backtest) {
	const mostShown = 10

	tone := report.Good
	if b.Runs == 0 || len(b.Differences) > 0 {
		tone = report.Wary
	}
	p.line(tone, b.Sentence())

	off := b.FinishError()
	switch {
	case off.Runs == 1:
		p.linef(report.Plain, "The finish time is off by %s, which is %.1f%% of the run's length.",
			importer.Round(off.Worst), 100*off.WorstShare)
	case off.Runs > 1:
		p.linef(report.Plain, "Finish times are off by a median of %s (%.1f%% of a run), and by at most %s (%.1f%%).",
			importer.Round(off.Median), 100*off.MedianShare, importer.Round(off.Worst), 100*off.WorstShare)
	}

	shown := report.First(b.Differences, mostShown)
	for _, difference := range shown {
		p.item(difference.Run + ": " + difference.Reason)
	}
	if more := len(b.Differences) - len(shown); more > 0 {
		p.linef(report.Faint, "  and %s more; --format json lists them all.", words.Number(more))
	}
}

// item writes one entry of a list, with its later lines indented under its text.
func (p *printer) item(content string) {
	for _, line := range words.Fill("  - ", "    ", words.Safe(content), wrapWidth) {
		p.painted(line)
	}
}

func (p *printer) question(question importer.Question, path string) {
	command := []string{"hatbus", question.Command, "--scenario", words.Shell(path)}
	for _, flag := range question.Flags {
		command = append(command, words.Shell(flag))
	}

	p.line(report.Plain, question.Text)
	p.verbatim(report.Strong, strings.Join(command, " "))
}
