// Package terminal shows results as text.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// width is where sentences wrap.
const width = 100

// page is text for a terminal. All that is written through it is made safe to show.
type page struct {
	strings.Builder
	to     io.Writer
	colour bool
}

func newPage(to io.Writer) *page {
	return &page{to: to, colour: IsTerminal(to) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a person is likely to watch what is written to w.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *page) flush() error {
	_, err := io.WriteString(p.to, p.String())
	return err
}

var colours = [...]text.Colors{report.Strong: {text.Bold}, report.Faint: {text.Faint}, report.Good: {text.FgGreen}, report.Wary: {text.FgYellow}, report.Bad: {text.FgRed}}

func (p *page) paint(t report.Tone, content string) string {
	if content = words.Safe(content); !p.colour || t == report.Plain {
		return content
	}
	return colours[t].EscapeSeq() + content + text.EscapeReset
}

func (p *page) blank() { p.WriteByte('\n') }

// line writes a sentence, wrapped, with its later lines indented as its first is.
func (p *page) line(t report.Tone, format string, args ...any) {
	content := words.Safe(fmt.Sprintf(format, args...))
	body := strings.TrimLeft(content, " ")
	indent := content[:len(content)-len(body)]
	if text.StringWidthWithoutEscSequences(content) > width {
		body = text.WrapSoft(body, width-len(indent))
	}
	for line := range strings.Lines(body) {
		p.WriteString(indent + p.paint(t, strings.TrimRight(line, " \n")) + "\n")
	}
}

func (p *page) table(columns []report.Column) {
	writer := table.NewWriter()
	style := table.StyleDefault
	style.Options, style.Format.Header = table.OptionsNoBordersAndSeparators, text.FormatDefault
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	writer.SetStyle(style)

	header, rows := make(table.Row, len(columns)), make([]table.Row, len(columns[0].Cells))
	var configs []table.ColumnConfig
	for i, c := range columns {
		if header[i] = p.paint(report.Faint, c.Heading); c.Figures {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
		for j, entry := range c.Cells {
			rows[j] = append(rows[j], p.paint(entry.Tone, entry.Text))
		}
	}
	writer.SetColumnConfigs(configs)
	writer.AppendHeader(header)
	writer.AppendRows(rows)
	for line := range strings.Lines(writer.Render()) {
		p.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// Builtins lists the built-in scenarios.
func Builtins(to io.Writer, all []scenarios.Builtin) error {
	p := newPage(to)
	p.table([]report.Column{
		report.ColumnOf("scenario", false, all, func(b scenarios.Builtin) report.Cell { return report.Cell{b.Name, report.Strong} }),
		report.ColumnOf("alias", false, all, func(b scenarios.Builtin) report.Cell { return report.Cell{Text: b.Alias} }),
		report.ColumnOf("what it does", false, all, func(b scenarios.Builtin) report.Cell { return report.Cell{Text: b.Description} }),
	})
	p.blank()
	p.line(report.Faint, `"hatbus run --scenario NAME" runs one, and "hatbus scenarios NAME" prints its file.`)
	return p.flush()
}
