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
)

// wrapWidth is the column at which sentences wrap.
const wrapWidth = 100

var colours = map[report.Tone]text.Colors{
	report.Strong: {text.Bold},
	report.Faint:  {text.Faint},
	report.Good:   {text.FgGreen},
	report.Wary:   {text.FgYellow},
	report.Bad:    {text.FgRed},
}

// printer collects text until it is flushed.
type printer struct {
	to      io.Writer
	colour  bool
	pending strings.Builder
}

func newPrinter(to io.Writer) *printer {
	colour := isTerminal(to) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &printer{to: to, colour: colour}
}

// isTerminal reports whether a person is likely to watch what is written to w.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *printer) flush() error {
	_, err := io.WriteString(p.to, p.pending.String())
	return err
}

// paint makes text safe to show, and colours it.
func (p *printer) paint(tone report.Tone, content string) string {
	content = words.Safe(content)
	if !p.colour || tone == report.Plain {
		return content
	}
	return colours[tone].EscapeSeq() + content + text.EscapeReset
}

// painted writes a line of text that paint has returned.
func (p *printer) painted(line string) {
	p.pending.WriteString(line)
	p.pending.WriteByte('\n')
}

func (p *printer) blank() {
	p.painted("")
}

// verbatim writes an indented line without wrapping it, which would break a command and make one space of several.
func (p *printer) verbatim(tone report.Tone, content string) {
	p.painted("  " + p.paint(tone, content))
}

// line writes a sentence, wrapped, with its later lines indented as its first is.
func (p *printer) line(tone report.Tone, content string) {
	content = words.Safe(content)
	body := strings.TrimLeft(content, " ")
	indent := strings.TrimSuffix(content, body)
	if text.StringWidthWithoutEscSequences(content) > wrapWidth {
		body = text.WrapSoft(body, wrapWidth-len(indent))
	}

	for line := range strings.Lines(body) {
		p.painted(indent + p.paint(tone, strings.TrimRight(line, " \n")))
	}
}

// note writes a faint sentence, unless it is empty.
func (p *printer) note(content string) {
	if content != "" {
		p.line(report.Faint, content)
	}
}

func (p *printer) linef(tone report.Tone, format string, args ...any) {
	p.line(tone, fmt.Sprintf(format, args...))
}

// table writes columns two spaces apart, with no borders.
func (p *printer) table(columns report.Table) {
	header := make(table.Row, len(columns))
	rows := make([]table.Row, len(columns[0].Cells))
	var alignments []table.ColumnConfig
	for i, column := range columns {
		header[i] = p.paint(report.Faint, padForFootnote(column, column.Heading))
		for row, cell := range column.Cells {
			rows[row] = append(rows[row], p.paint(cell.Tone, padForFootnote(column, cell.Text)))
		}

		if column.Figures {
			right := table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight}
			alignments = append(alignments, right)
		}
	}

	writer := table.NewWriter()
	writer.SetStyle(borderlessStyle())
	writer.SetColumnConfigs(alignments)
	writer.AppendHeader(header)
	writer.AppendRows(rows)
	for line := range strings.Lines(writer.Render()) {
		p.painted(strings.TrimRight(line, " \n"))
	}
}

// padForFootnote puts a space where other cells of the column may have a mark.
func padForFootnote(column report.Column, content string) string {
	if column.Footnoted && !strings.HasSuffix(content, report.FootnoteMark) {
		return content + " "
	}
	return content
}

func borderlessStyle() table.Style {
	style := table.StyleDefault
	style.Options = table.OptionsNoBordersAndSeparators
	style.Format.Header = text.FormatDefault
	style.Box.PaddingLeft = ""
	style.Box.PaddingRight = "  "
	return style
}
