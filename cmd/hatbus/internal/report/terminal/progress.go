package terminal

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	redrawEvery = 100 * time.Millisecond
	barWidth    = 24
	eraseLine   = "\r\x1b[K"
)

// Progress is a line that redraws itself on a terminal, and writes nothing anywhere else.
type Progress struct {
	// to is nil if the output is no terminal.
	to      io.Writer
	noun    string
	started time.Time
	drawn   time.Time
}

// NewProgress returns a Progress that counts things called noun.
func NewProgress(to io.Writer, noun string) *Progress {
	if !isTerminal(to) {
		return &Progress{}
	}

	now := time.Now()
	return &Progress{to: to, noun: noun, started: now, drawn: now}
}

// Show redraws the line unless it has just done so, so it is cheap to call often. A total of 0 means unknown.
func (p *Progress) Show(done, total int) {
	if p.to == nil || time.Since(p.drawn) < redrawEvery {
		return
	}
	p.drawn = time.Now()

	line := words.Count(done, p.noun)
	if total > 0 {
		filled := barWidth * done / total
		bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
		line = fmt.Sprintf("%s %s of %s", bar, words.Number(done), words.Count(total, p.noun))
	}

	rate := int(float64(done) / time.Since(p.started).Seconds())
	p.write(fmt.Sprintf("%s, %s a second", line, words.Number(rate)))
}

// Close erases the line.
func (p *Progress) Close() {
	if p.to != nil {
		p.write("")
	}
}

// write ignores errors: a terminal that has gone is no reason to stop the work.
func (p *Progress) write(line string) {
	_, _ = io.WriteString(p.to, eraseLine+line)
}
