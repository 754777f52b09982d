package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// maxMeterRows keeps a full load, which is one event, well under the bus's bound.
const maxMeterRows = 100_000

// defaultSource names a source that neither the scenario nor its history does.
const defaultSource = "source"

// recording is the part of a history that one source replays.
type recording struct {
	history *history.History
	source  int
}

// resolveSources reads the histories, settles the calendar by them, and then checks each source against it.
func (d *draft) resolveSources() error {
	zone, err := d.zone("calendar.timezone", d.Calendar.Timezone)
	if err != nil {
		return err
	}
	if len(d.Sources) == 0 || len(d.Tasks) == 0 {
		return d.Errorf("", "a scenario needs a source and a task: leave the key as it is to get the default")
	}
	recordings, err := d.readHistories(zone)
	if err != nil {
		return err
	}
	var recorded []*history.History
	for _, r := range recordings {
		if r.history != nil && !slices.Contains(recorded, r.history) {
			recorded = append(recorded, r.history)
		}
	}
	if recorded == nil && d.with.ListingTimezone+d.with.DateOrder != "" {
		d.warn("--listing-timezone and --date-order have no effect: no source has arrivals")
	}
	if err := d.resolveCalendar(zone, recorded); err != nil {
		return err
	}
	if len(d.Sources)*d.result.plan.Calendar.Len() > plan.MaxNodes {
		return d.Errorf("sources", "periods × sources is over the limit of 10 million: narrow from and to")
	}

	names := map[string]bool{}
	for i := range d.Sources {
		s, path := &d.Sources[i], at("sources", i)
		if s.Name = cmp.Or(s.Name, defaultSource); names[s.Name] {
			return d.Errorf(path+".name", "two sources are called %.60q: give each a name of its own", s.Name)
		}
		names[s.Name] = true
		if err := d.resolveSource(path, s, recordings[i]); err != nil {
			return err
		}
	}
	d.result.plan.Sources = slices.Clone(d.Sources)
	return d.describeHistories(recordings)
}

func (d *draft) resolveSource(path string, s *plan.Source, from recording) error {
	if err := cmp.Or(
		d.spread(path+".notifications.delay", s.Notifications.Delay),
		d.chance(path+".notifications.duplicate", s.Notifications.Duplicate),
		between(d, path+".notifications.copies", s.Notifications.Copies, 0, 100),
		d.chance(path+".notifications.lost", s.Notifications.Lost),
	); err != nil {
		return err
	}
	switch recorded, drawn, metered := s.Arrivals != "", s.Draw != nil, s.Meters != nil; {
	case recorded && (drawn || metered) || drawn && metered || s.Feed != nil && (recorded || drawn || metered):
		return d.Errorf(path, "a source takes only one of arrivals, draw, feed and meters: remove the others")
	case s.Feed != nil:
		return cmp.Or(d.spread(path+".feed.lag", s.Feed.Lag), d.chance(path+".feed.outage", s.Feed.Outage), d.spread(path+".feed.outage_length", s.Feed.OutageLength))
	case recorded:
		s.Record = d.histories.record(from.history, from.source, d.result.plan.Calendar)
		return nil
	case metered:
		return d.resolveMeters(path+".meters", s.Meters)
	}
	s.Draw = cmp.Or(s.Draw, &plan.Draw{})
	return d.resolveDraw(path+".draw", s.Draw)
}

func (d *draft) resolveDraw(path string, draw *plan.Draw) error {
	if draw.Chunks == (plan.Range{}) && !d.Has(path+".chunks") {
		draw.Chunks = plan.Range{Min: 1, Max: 1}
	}
	if periods := int64(d.result.plan.Calendar.Len()); draw.Chunks.Max > plan.MaxNodes/periods {
		return d.Errorf(path+".chunks", "%s periods of %s chunks is over the limit of 10 million arrivals: draw fewer",
			words.Number(periods), words.Number(draw.Chunks.Max))
	}
	for _, key := range []struct {
		name string
		plan.Range
	}{{"chunks", draw.Chunks}, {"rows", draw.Rows}, {"bytes", draw.Bytes}} {
		if key.Min < 0 || key.Max < key.Min || key.Max > plan.MaxSize {
			return d.Errorf(at(path, key.name), "%s needs a min from 0 and a max no lower, such as {min: 1, max: 4}", key.name)
		}
	}
	anchor := draw.Anchor
	return cmp.Or(
		d.spread(path+".lateness", draw.Lateness), d.spread(path+".spacing", draw.Spacing), d.chance(path+".absent", draw.Absent),
		oneOf(d, path+".anchor", &anchor, plan.FromDue, plan.FromEnd, plan.FromStart),
	)
}

func (d *draft) resolveMeters(path string, m *plan.Meters) error {
	in := d.result.plan.Calendar
	if len(d.Sources) > 1 {
		return d.Errorf(path, "the water meters must be a scenario's only source: remove the others")
	}
	if err := cmp.Or(
		between(d, path+".subscribers", m.Subscribers, 1, meters.MaxSubscribers), d.chance(path+".late", m.Late), d.chance(path+".split", m.Split),
	); err != nil {
		return err
	}
	if m.Subscribers*in.Len() > maxMeterRows {
		return d.Errorf(path, "subscribers × periods is over the limit of %s rows: for more, draw a source of volumes", words.Number(maxMeterRows))
	}
	m.Labels = make([]string, in.Len())
	for period := range m.Labels {
		m.Labels[period] = in.Label(period)
	}
	for i := range m.Accidents {
		a, path := &m.Accidents[i], at(path, "accidents", i)
		first, last, isRange := strings.Cut(a.Subscribers, "-")
		if !isRange {
			last = first
		}
		var errs [3]error
		a.First, errs[0] = meters.ParseSubscriber(first)
		a.Last, errs[1] = meters.ParseSubscriber(last)
		if cmp.Or(errs[:2]...) != nil || a.Last < a.First {
			return d.Errorf(path+".subscribers", "%.60q is not a range of subscribers: write one such as A001-A040", a.Subscribers)
		}
		if a.Index, errs[2] = d.period(a.Period); errs[2] != nil {
			return d.Errorf(path+".period", "%w", errs[2])
		}
		a.Kind = cmp.Or(a.Kind, "?")
		if err := oneOf(d, path+".kind", &a.Kind, plan.Leave, plan.Late, plan.LateCommit, plan.Correction, plan.Deletion, plan.Blank, plan.Garbled, plan.Stray); err != nil {
			return err
		}
	}
	slices.SortStableFunc(m.Accidents, func(a, b plan.Accident) int { return cmp.Compare(a.Index, b.Index) })
	return nil
}
