package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/cutover"
	"github.com/hatbus/hatbus/internal/ledger"
	"github.com/hatbus/hatbus/internal/words"
)

// Step shows the entry that has just been added. Of a retirement it shows only the SQL, so that it can be piped.
func Step(to io.Writer, l *ledger.Ledger, asJSON bool) error {
	line := l.Lines[len(l.Lines)-1]
	if asJSON {
		return JSON(to, line)
	} else if line.SQL != "" {
		_, err := fmt.Fprintln(to, line.SQL)
		return err
	}
	p := newPage(to)
	p.line(plain, "Entry %d: %s.", line.Number, entryText(line))
	for _, g := range l.Groups {
		if owner := g.Owner(l.Latest()); g.Name == line.Group {
			p.line(faint, "Next: %s.", l.NextStep(g))
		} else if line.Action == cutover.Open && len(l.Periods) > 1 && owner != g.Owner(l.Periods[len(l.Periods)-2]) {
			p.line(strong, "`%s` is now the %s platform's. \"hatbus cutover views\" prints the SQL that follows it.", g.Name, owner)
		}
	}
	return p.flush()
}

func evidenceText(line ledger.Line) string {
	e := line.Evidence
	text := "differs, in " + words.Count(e.Differences.Rows(), "row")
	if e.Equal {
		text = fmt.Sprintf("%s equal, hash %.12s", words.Count(e.Left.Rows, "row"), e.Left.Hash)
	}
	if e.Causes.Late > 0 {
		text += ", " + words.Number(e.Causes.Late) + " late"
	}
	if !e.Covers(line.Period) {
		text += ", of a part only"
	}
	return fmt.Sprintf("evidence of %s for %s: %s; %s against %s", line.Table, line.Period, text, e.Left.Location, e.Right.Location)
}

func entryText(line ledger.Line) string {
	switch {
	case line.Lapsed:
		line.Lapsed = false
		return entryText(line) + "; the switch has lapsed"
	case line.Evidence != nil:
		return evidenceText(line)
	case line.SQL != "":
		return "retire " + line.Table + ": " + line.SQL
	case line.Action == cutover.Add:
		return fmt.Sprintf("add %s with %s", line.Group, few(line.Tables, 4))
	case line.Now:
		return "rollback " + line.Group + " now"
	case line.Period != 0:
		return string(line.Action) + " " + line.Period.String()
	}
	return string(line.Action) + " " + line.Group + line.Table
}

// Log shows the audit trail.
func Log(to io.Writer, lines []ledger.Line) error {
	p := newPage(to)
	p.table([]column{
		columnOf("entry", true, lines, func(l ledger.Line) cell { return cell{text: words.Number(l.Number)} }),
		columnOf("at", false, lines, func(l ledger.Line) cell { return cell{l.At.Format(time.RFC3339), faint} }),
		columnOf("actor", false, lines, func(l ledger.Line) cell { return cell{text: l.Actor} }),
		columnOf("step", false, lines, func(l ledger.Line) cell { return cell{text: entryText(l)} }),
		columnOf("reason", false, lines, func(l ledger.Line) cell { return cell{text: l.Reason} }),
	})
	if len(lines) > 0 {
		p.line(faint, "The hash of the whole log is %s.", lines[len(lines)-1].Hash)
	}
	return p.flush()
}

// Status shows each group with its tables.
func Status(to io.Writer, status *cutover.Status) error {
	p := newPage(to)
	var unclosed []string
	for _, period := range status.Periods {
		if !period.Closed {
			unclosed = append(unclosed, period.Period.String())
		}
	}
	if unclosed == nil {
		p.line(plain, "No period is open.")
	} else {
		p.line(plain, "Open: %s.", strings.Join(unclosed, ", "))
	}
	for _, g := range status.Groups {
		p.blank()
		if p.line(strong, "%s: the owner is %s. Next: %s.", g.Name, g.Owner, g.NextStep); g.SignedBy != "" {
			p.line(plain, "Signed by %s.", g.SignedBy)
		}
		p.table([]column{
			columnOf("table", false, g.Tables, func(t cutover.TableStatus) cell { return cell{text: t.Name} }),
			columnOf("state", false, g.Tables, func(t cutover.TableStatus) cell { return cell{text: string(t.State)} }),
			columnOf("lacks", false, g.Tables, func(t cutover.TableStatus) cell { return cell{t.Lacks, wary} }),
		})
	}
	return p.flush()
}
