package scenarios

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// triggerOptions lists the keys that each kind takes.
var triggerOptions = map[plan.TriggerKind][]string{
	plan.Schedule:  {"offset", "cron", "lookback"},
	plan.Event:     {"quiet", "sources"},
	plan.Readiness: {"until", "poll", "timeout", "on_timeout", "refire", "sources"},
	plan.Sweep:     {"every", "window"},
}

func (d *draft) resolveTriggers() error {
	if len(d.Triggers) == 0 && d.with.NewTrigger == nil {
		return d.Errorf("triggers", "the scenario needs a trigger, such as \"triggers: [{kind: event}]\"")
	}
	p := &d.result.plan
	p.Triggers = slices.Clone(d.Triggers)
	for i := range p.Triggers {
		if err := d.resolveTrigger(at("triggers", i), &p.Triggers[i]); err != nil {
			return err
		}
	}
	return d.refuseCertainExcess()
}

func (d *draft) resolveTrigger(path string, t *plan.Trigger) (err error) {
	if t.Kind == "" {
		return d.Errorf(path, "a trigger needs a kind: schedule, event, readiness or sweep")
	}
	if err := oneOf(d, path+".kind", &t.Kind, plan.TriggerKinds...); err != nil {
		return err
	}
	for _, kind := range plan.TriggerKinds {
		for _, key := range triggerOptions[kind] {
			if own := triggerOptions[t.Kind]; d.Has(at(path, key)) && !slices.Contains(own, key) {
				return d.Errorf(at(path, key), "%s belongs to the kind %s, and the kind %s takes %s: remove it, or add a second trigger",
					key, kind, t.Kind, words.List(own, "and"))
			}
		}
	}
	watched := t.Sources
	if len(watched) == 0 {
		watched = d.sourceNames()
	}
	if t.Watches, err = d.findSources(path+".sources", watched); err != nil {
		return err
	}
	switch t.Kind {
	case plan.Schedule:
		return d.resolveSchedule(path, t)
	case plan.Readiness:
		return d.resolveReadiness(path, t)
	case plan.Sweep:
		if t.Every == 0 {
			return d.Errorf(path+".every", "a sweep needs to know how often it looks, such as every: 6h")
		}
	}
	return nil
}

func (d *draft) resolveReadiness(path string, t *plan.Trigger) error {
	until := t.Until
	switch {
	case t.OnTimeout != "" && t.Timeout == nil:
		return d.Errorf(path+".on_timeout", "on_timeout needs a timeout, such as timeout: 6h")
	case min(until.Rows, until.Bytes, until.Chunks) < 0 || d.Has(path+".until") && until == plan.Until{}:
		return d.Errorf(path+".until", "until needs a count above zero, such as {rows: 200}")
	}
	var hasRows, hasBytes bool
	for _, source := range t.Watches {
		s := &d.result.plan.Sources[source]
		if t.WaitsForManifest() && s.Record != nil && !s.Record.Declares && !s.Record.HasMarkers {
			s.Hindsight = true
		}
		if until.Sign == plan.Marker && s.Draw == nil && (s.Record == nil || !s.Record.HasMarkers) {
			d.warn("the source %q writes no _SUCCESS marker, so until: marker is never met", s.Name)
		}
		hasRows = hasRows || s.Meters != nil || s.Record != nil && s.Record.HasRows || s.Draw != nil && s.Draw.Rows.Max > 0
		hasBytes = hasBytes || s.Record != nil && s.Record.HasBytes || s.Draw != nil && s.Draw.Bytes.Max > 0
	}
	if until.Rows > 0 && !hasRows {
		d.warn("no source gives a count of rows, so until: {rows: %d} is never met", until.Rows)
	}
	if until.Bytes > 0 && !hasBytes {
		d.warn("no source gives a size in bytes, so until: {bytes: %d} is never met", until.Bytes)
	}
	return oneOf(d, path+".on_timeout", new(cmp.Or(t.OnTimeout, plan.Skip)), plan.Skip, plan.Run)
}

// triggers returns each trigger as --trigger takes it.
func (s *Scenario) triggers() []string {
	var texts []string
	for _, t := range s.file.Triggers {
		texts = append(texts, t.String())
	}
	if s.newTrigger != nil {
		texts = append(texts, "a trigger of the program's own")
	}
	return texts
}
