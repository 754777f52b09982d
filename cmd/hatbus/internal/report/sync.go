package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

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
		return JSON(s.to, r)
	}
	p := newPage(s.to)
	if s.rounds == 1 {
		p.syncedTables(r)
	} else {
		for _, t := range changed {
			p.line(plain, "%s %s: %s read, %s written, %s deleted", time.Now().Format(time.TimeOnly), t.Table, words.Number(t.Read), words.Number(t.Written), words.Number(t.Deleted))
		}
	}
	for _, note := range notes {
		p.line(wary, "%s", note)
	}
	if r.Slot != nil && s.rounds == 1 {
		p.line(plain, "The slot %s holds back %s of the source's log. That grows until the next run, and --detach removes the slot.", r.Slot.Name, bytesOf(r.Slot.RetainedBytes))
	}
	return s.verified(p, r)
}

func (p *page) syncedTables(r *replicate.Result) {
	count := func(heading string, of func(replicate.Table) int64) column {
		return columnOf(heading, true, r.Tables, func(t replicate.Table) cell { return cell{text: words.Number(of(t))} })
	}
	p.table([]column{
		columnOf("table", false, r.Tables, func(t replicate.Table) cell { return cell{t.Table, strong} }),
		columnOf("target", false, r.Tables, func(t replicate.Table) cell { return cell{text: t.Target} }),
		columnOf("method", false, r.Tables, func(t replicate.Table) cell { return cell{text: string(t.Method)} }),
		count("read", func(t replicate.Table) int64 { return t.Read }),
		count("written", func(t replicate.Table) int64 { return t.Written }),
		count("deleted", func(t replicate.Table) int64 { return t.Deleted }),
	})
	if IsTerminal(p.to) {
		var read int64
		for _, t := range r.Tables {
			read += t.Read
		}
		p.line(faint, "%.1f s, %s a second", r.Seconds, words.Count(int(float64(read)/r.Seconds), "row"))
	}
}

// verified ends the page with what --verify found.
func (s *Synced) verified(p *page, r *replicate.Result) error {
	for _, t := range r.Tables {
		if t.Verified != nil && t.Verified.Equal {
			p.line(good, "%s: verified, with %s equal to the source's.", t.Table, words.Count(t.Verified.Left.Rows, "row"))
			for _, sentence := range notCompared(t.Verified) {
				p.line(wary, "%s", sentence)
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
		return JSON(s.to, r)
	}
	p := newPage(s.to)
	if r.Slot == nil {
		p.line(plain, "The source has no slot for these tables and this target, so nothing was removed.")
	} else {
		p.line(plain, "Removed the slot and the publication %s. The target keeps its rows.", r.Slot.Name)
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
