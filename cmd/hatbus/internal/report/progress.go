package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/words"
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

// Show may be called as often as one likes.
func (p *Progress) Show(done, total int) {
	if p.to == nil || time.Since(p.drawn) < redrawEvery {
		return
	}
	p.drawn = time.Now()
	filled, rate := barWidth*done/total, float64(done)/time.Since(p.started).Seconds()
	p.write(fmt.Sprintf("%s%s %s of %s, %s a second", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled),
		words.Number(done), words.Count(total, p.noun), words.Number(int(rate))))
}

// Close erases the line.
func (p *Progress) Close() {
	if p.to != nil {
		p.write("")
	}
}

// write ignores errors: a terminal that has gone is no reason to stop the work.
func (p *Progress) write(line string) { _, _ = io.WriteString(p.to, eraseLine+line) }
