// Package report shows results to people and to programs.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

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

// tone is how a piece of text should strike the reader. The text must say the same without it.
type tone int

const (
	plain tone = iota
	strong
	faint
	good
	wary
	bad
)

var colours = [...]text.Colors{strong: {text.Bold}, faint: {text.Faint}, good: {text.FgGreen}, wary: {text.FgYellow}, bad: {text.FgRed}}

func (p *page) paint(t tone, content string) string {
	if content = words.Safe(content); !p.colour || t == plain {
		return content
	}
	return colours[t].EscapeSeq() + content + text.EscapeReset
}

func (p *page) blank() { p.WriteByte('\n') }

// line writes a sentence, wrapped, with its later lines indented as its first is.
func (p *page) line(t tone, format string, args ...any) {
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

// cell is one entry of a table.
type cell struct {
	text string
	tone tone
}

// column is a heading with its entries. Figures are set to the right.
type column struct {
	heading string
	figures bool
	cells   []cell
}

func (p *page) table(columns []column) {
	writer := table.NewWriter()
	style := table.StyleDefault
	style.Options, style.Format.Header = table.OptionsNoBordersAndSeparators, text.FormatDefault
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	writer.SetStyle(style)

	header, rows := make(table.Row, len(columns)), make([]table.Row, len(columns[0].cells))
	var configs []table.ColumnConfig
	for i, c := range columns {
		if header[i] = p.paint(faint, c.heading); c.figures {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
		for j, entry := range c.cells {
			rows[j] = append(rows[j], p.paint(entry.tone, entry.text))
		}
	}
	writer.SetColumnConfigs(configs)
	writer.AppendHeader(header)
	writer.AppendRows(rows)
	for line := range strings.Lines(writer.Render()) {
		p.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// columnOf makes a column with one entry for each item.
func columnOf[T any](heading string, figures bool, items []T, entry func(T) cell) column {
	c := column{heading, figures, make([]cell, len(items))}
	for i, item := range items {
		c.cells[i] = entry(item)
	}
	return c
}

// Builtins lists the built-in scenarios.
func Builtins(to io.Writer, all []scenarios.Builtin) error {
	p := newPage(to)
	p.table([]column{
		columnOf("scenario", false, all, func(b scenarios.Builtin) cell { return cell{b.Name, strong} }),
		columnOf("alias", false, all, func(b scenarios.Builtin) cell { return cell{text: b.Alias} }),
		columnOf("what it does", false, all, func(b scenarios.Builtin) cell { return cell{text: b.Description} }),
	})
	p.blank()
	p.line(faint, `"hatbus run --scenario NAME" runs one, and "hatbus scenarios NAME" prints its file.`)
	return p.flush()
}
