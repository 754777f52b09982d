package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// at builds the path of a setting from its keys and indexes.
func at(parts ...any) string {
	path := make([]string, len(parts))
	for i, part := range parts {
		path[i] = fmt.Sprint(part)
	}
	return strings.Join(path, ".")
}

func lastKey(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// oneOf checks a setting that is a word. Left out, it becomes the first of those allowed.
func oneOf[Word ~string](d *draft, path string, word *Word, allowed ...Word) error {
	if *word = cmp.Or(*word, allowed[0]); slices.Contains(allowed, *word) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return d.Errorf(path, "%s cannot be %.60q: %s", lastKey(path), *word, suggest.Hint(string(*word), names))
}

func between[N int | int64 | float64](d *draft, path string, value, low, high N) error {
	if value < low || value > high {
		plain := func(bound N) string { return strconv.FormatFloat(float64(bound), 'f', -1, 64) }
		return d.Errorf(path, "%s is %v: choose from %s to %s", lastKey(path), value, plain(low), plain(high))
	}
	return nil
}

func (d *draft) chance(path string, value float64) error {
	if value < 0 || value > 1 {
		return d.Errorf(path, "%s is %g, but it is a chance: choose from 0 to 1, such as 0.02 for 2%%", lastKey(path), value)
	}
	return nil
}

func (d *draft) spread(path string, s plan.Spread) error {
	if s.P95 < s.Median || s.Median == 0 && s.P95 > 0 {
		return d.Errorf(path, "%s needs a median above zero and a p95 no lower, such as {median: 2m, p95: 9m}", lastKey(path))
	}
	return nil
}

func (d *draft) warn(format string, args ...any) {
	d.result.warnings = append(d.result.warnings, fmt.Sprintf(format, args...))
}

// checkSettings checks what depends on no source, task or trigger.
func (d *draft) checkSettings() error {
	if d.Version = cmp.Or(d.Version, formatVersion); d.Version != formatVersion {
		return d.Errorf("version", "the file has version %d, and this hatbus reads version %d: upgrade hatbus, or correct the number", d.Version, formatVersion)
	}
	p := &d.result.plan
	*p = plan.Plan{Seed: *d.Seed, Overlap: d.Overlap, Slots: d.Slots, Ingest: d.Ingest, Write: d.Write, Explain: -1}
	if err := cmp.Or(
		oneOf(d, "overlap", &p.Overlap, plan.Parallel, plan.Queue, plan.Merge, plan.Drop),
		between(d, "slots", p.Slots, 0, plan.MaxNodes),
		oneOf(d, "ingest.method", &p.Ingest.Method, plan.ByPeriod, plan.Full, plan.Incremental, plan.ByWatermark, plan.Log),
		oneOf(d, "ingest.cursor", &p.Ingest.Cursor, plan.Timestamp, plan.Sequence),
		oneOf(d, "write", &p.Write, keyed.Modes...),
	); err != nil {
		return err
	}
	switch ingest := p.Ingest; {
	case p.Write == keyed.Replace && (ingest.Method == plan.ByWatermark || ingest.Method == plan.Log):
		return d.Errorf("write", "write: replace makes no sense with the method %s, which brings only the rows that changed: "+
			"replacing would discard all the others. Write with merge or delete-insert, or ingest with full", ingest.Method)
	case ingest.Method != plan.ByWatermark:
		// A cursor and its overlap may stay while another method is tried.
	case ingest.Cursor == plan.Timestamp && ingest.Overlap.Count > 0:
		return d.Errorf("ingest.overlap", "the cursor is a timestamp, so its overlap is a duration, such as 15m")
	case ingest.Cursor == plan.Sequence && ingest.Overlap.Span > 0:
		return d.Errorf("ingest.overlap", "the cursor is a sequence, so its overlap is a count of values, such as 500")
	}
	if d.Ingest.Overlap != (plan.Margin{}) && p.Ingest.Method != plan.ByWatermark {
		d.warn("ingest.overlap has no effect: only the method watermark has one")
	}
	return nil
}

// period finds a label in the calendar.
func (d *draft) period(label string) (int, error) {
	in := d.result.plan.Calendar
	first, last, err := calendar.ParseLabel(strings.TrimSpace(label), in.Zone())
	if err != nil {
		return 0, err
	}
	period := in.Index(first)
	if period != in.Index(last) {
		return 0, fmt.Errorf("%s is more than one period: write one as the calendar does, such as %s", label, in.Label(0))
	}
	if period < 0 || period >= in.Len() {
		return 0, fmt.Errorf("%s is outside the calendar: choose from %s to %s", label, in.Label(0), in.Label(in.Len()-1))
	}
	return period, nil
}

func (d *draft) resolveExplain() (err error) {
	if d.with.Explain == "" {
		return nil
	}
	if d.result.plan.Explain, err = d.period(d.with.Explain); err != nil {
		return fmt.Errorf("--explain: %w", err)
	}
	return nil
}
