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
	to             io.Writer
	noun           string
	started, drawn time.Time
}

// NewProgress counts things that are called noun.
func NewProgress(to io.Writer, noun string) *Progress {
	if !IsTerminal(to) {
		return &Progress{}
	}
	return &Progress{to: to, noun: noun, started: time.Now(), drawn: time.Now()}
}

// Show may be called as often as one likes. A total of 0 is one that is not known.
func (p *Progress) Show(done, total int) {
	if p.to == nil || time.Since(p.drawn) < redrawEvery {
		return
	}
	p.drawn = time.Now()
	line := words.Count(done, p.noun)
	if total > 0 {
		filled := barWidth * done / total
		line = fmt.Sprintf("%s%s %s of %s", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), words.Number(done), words.Count(total, p.noun))
	}
	p.write(fmt.Sprintf("%s, %s a second", line, words.Number(int(float64(done)/time.Since(p.started).Seconds()))))
}

// Close erases the line.
func (p *Progress) Close() {
	if p.to != nil {
		p.write("")
	}
}

// write ignores errors: a terminal that has gone is no reason to stop the work.
func (p *Progress) write(line string) { _, _ = io.WriteString(p.to, eraseLine+line) }
