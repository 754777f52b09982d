package scenarios

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// checkSettings starts the plan with the settings that depend on no source, task or trigger.
func (d *draft) checkSettings() error {
	d.Version = cmp.Or(d.Version, formatVersion)
	if d.Version != formatVersion {
		return d.Errorf("version", "the file has version %d, and this hatbus reads version %d: "+
			"upgrade hatbus, or correct the number", d.Version, formatVersion)
	}

	d.result.plan = plan.Plan{
		Seed:       *d.Seed,
		Like:       d.Like,
		Overlap:    d.Overlap,
		RunsAtOnce: d.MaxRuns,
		Catchup:    d.Catchup,
		Slots:      d.Slots,
		Ingest:     d.Ingest,
		Write:      d.Write,
		Explain:    -1,
	}

	p := &d.result.plan
	err := cmp.Or(
		oneOf(d, "like", &p.Like, plan.Likes...),
		oneOf(d, "overlap", &p.Overlap, overlaps...),
		between(d, "max_runs", int64(p.RunsAtOnce), 0, plan.MaxRuns),
		oneOf(d, "catchup", &p.Catchup, catchups...),
		between(d, "slots", int64(p.Slots), 0, plan.MaxNodes),
		oneOf(d, "ingest.method", &p.Ingest.Method, methods...),
		oneOf(d, "ingest.cursor", &p.Ingest.Cursor, cursors...),
		oneOf(d, "write", &p.Write, keyed.Modes...),
	)
	if err != nil {
		return err
	}

	// No other tool runs a task again unasked.
	p.NoRepeats = p.Like != plan.Hatbus
	if d.Repeat != nil {
		p.NoRepeats = !*d.Repeat
	}
	return d.checkIngest(p.Ingest, p.Write)
}

// checkIngest checks that the method, its options and the mode of writing go together.
func (d *draft) checkIngest(ingest plan.Ingest, write keyed.Mode) error {
	bringsOnlyChanges := ingest.Method == plan.ByWatermark || ingest.Method == plan.Log
	if write == keyed.Replace && bringsOnlyChanges {
		return d.Errorf("write", "write: replace makes no sense with the method %s, "+
			"which brings only the rows that changed: replacing would discard all the others. "+
			"Write with merge or delete-insert, or ingest with full", ingest.Method)
	}

	if err := d.checkDefences(ingest, write); err != nil {
		return err
	}

	switch {
	case ingest.Overlap == plan.Margin{}:
	case ingest.Method != plan.ByWatermark:
		// This is no error, so that a cursor and its overlap may stay in the file while another method is tried.
		d.warn("ingest.overlap has no effect: only the method watermark has one")
	case ingest.Cursor == plan.Timestamp && ingest.Overlap.Count > 0:
		return d.Errorf("ingest.overlap", "the cursor is a timestamp, so its overlap is a duration, such as 15m")
	case ingest.Cursor == plan.Sequence && ingest.Overlap.Span > 0:
		return d.Errorf("ingest.overlap", "the cursor is a sequence, so its overlap is a count of values, such as 500")
	}
	return nil
}

// checkDefences checks the options that keep a watermark from losing rows.
func (d *draft) checkDefences(ingest plan.Ingest, write keyed.Mode) error {
	hasMeters := slices.ContainsFunc(d.Sources, func(s plan.Source) bool { return s.Meters != nil })

	switch {
	case !ingest.HoldBack && !ingest.Deletes:
	case ingest.Method != plan.ByWatermark:
		d.warnAt("ingest", "hold_back and deletes have no effect: only the method watermark has them")
	case !hasMeters:
		d.warnAt("ingest", "hold_back and deletes have no effect: only the water meters have transactions and keys")
	case ingest.HoldBack && ingest.Cursor == plan.Sequence:
		return d.Errorf("ingest.hold_back", "a database does not tell which numbers its open transactions hold, "+
			"so hold_back needs the cursor timestamp: give a sequence an overlap instead")
	case ingest.Deletes && write == keyed.Append:
		return d.Errorf("ingest.deletes", "write: append deletes nothing: write with merge or delete-insert")
	}
	return nil
}
