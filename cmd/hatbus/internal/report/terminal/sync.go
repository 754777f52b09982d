package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/internal/tables/replicate"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Synced shows the rounds of a sync. After the first it shows only those that changed something, and no note twice.
type Synced struct {
	to              io.Writer
	json, following bool
	rounds          int
	said            map[string]bool
}

// NewSynced writes the JSON of a sync that is following as one line a round.
func NewSynced(to io.Writer, json, following bool) *Synced {
	return &Synced{to: to, json: json, following: following, said: map[string]bool{}}
}

// Round shows one round.
func (s *Synced) Round(r *replicate.Result) error {
	var notes []string
	for _, t := range r.Tables {
		for _, note := range t.Notes {
			if note = t.Table + ": " + note + "."; !s.said[note] {
				notes, s.said[note] = append(notes, note), true
			}
		}
	}
	changed := slices.DeleteFunc(slices.Clone(r.Tables), func(t replicate.Table) bool { return t.Written+t.Deleted == 0 })
	switch s.rounds++; {
	case s.rounds > 1 && len(changed)+len(notes) == 0:
		return nil
	case s.json && s.following:
		return json.NewEncoder(s.to).Encode(r)
	case s.json:
		return data.JSON(s.to, r)
	}
	p := newPage(s.to)
	if s.rounds == 1 {
		p.syncedTables(r)
	} else {
		for _, t := range changed {
			p.line(report.Plain, "%s %s: %s read, %s written, %s deleted", time.Now().Format(time.TimeOnly), t.Table, words.Number(t.Read), words.Number(t.Written), words.Number(t.Deleted))
		}
	}
	for _, note := range notes {
		p.line(report.Wary, "%s", note)
	}
	if r.Slot != nil && s.rounds == 1 {
		p.line(report.Plain, "The slot %s holds back %s of the source's log. That grows until the next run, and --detach removes the slot.", r.Slot.Name, bytesOf(r.Slot.RetainedBytes))
	}
	return s.verified(p, r)
}

func (p *page) syncedTables(r *replicate.Result) {
	count := func(heading string, of func(replicate.Table) int64) report.Column {
		return report.ColumnOf(heading, true, r.Tables, func(t replicate.Table) report.Cell { return report.Cell{Text: words.Number(of(t))} })
	}
	p.table([]report.Column{
		report.ColumnOf("table", false, r.Tables, func(t replicate.Table) report.Cell { return report.Cell{t.Table, report.Strong} }),
		report.ColumnOf("target", false, r.Tables, func(t replicate.Table) report.Cell { return report.Cell{Text: t.Target} }),
		report.ColumnOf("method", false, r.Tables, func(t replicate.Table) report.Cell { return report.Cell{Text: string(t.Method)} }),
		count("read", func(t replicate.Table) int64 { return t.Read }),
		count("written", func(t replicate.Table) int64 { return t.Written }),
		count("deleted", func(t replicate.Table) int64 { return t.Deleted }),
	})
	if IsTerminal(p.to) {
		var read int64
		for _, t := range r.Tables {
			read += t.Read
		}
		p.line(report.Faint, "%.1f s, %s a second", r.Seconds, words.Count(int(float64(read)/r.Seconds), "row"))
	}
}

// verified ends the page with what --verify found.
func (s *Synced) verified(p *page, r *replicate.Result) error {
	for _, t := range r.Tables {
		if t.Verified != nil && t.Verified.Equal {
			p.line(report.Good, "%s: verified, with %s equal to the source's.", t.Table, words.Count(t.Verified.Left.Rows, "row"))
			for _, sentence := range report.NotCompared(t.Verified) {
				p.line(report.Wary, "%s", sentence)
			}
		}
	}
	err := p.flush()
	for _, t := range r.Tables {
		if err == nil && t.Verified != nil && !t.Verified.Equal {
			if _, err = io.WriteString(s.to, "\n"); err == nil {
				err = Reconciled(s.to, t.Verified)
			}
		}
	}
	return err
}

// Detached shows what --detach removed.
func (s *Synced) Detached(r *replicate.Result) error {
	if s.json {
		return data.JSON(s.to, r)
	}
	p := newPage(s.to)
	if r.Slot == nil {
		p.line(report.Plain, "The source has no slot for these tables and this target, so nothing was removed.")
	} else {
		p.line(report.Plain, "Removed the slot and the publication %s. The target keeps its rows.", r.Slot.Name)
	}
	return p.flush()
}

func bytesOf(size int64) string {
	value, unit := float64(size)/1024, 0
	for ; value >= 1024 && unit < 3; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGT"[unit])
}
