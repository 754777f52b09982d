package scenarios

import (
	"reflect"
	"slices"

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// triggerOptions lists the keys that each kind takes, beside the key kind.
var triggerOptions = optionsByKind()

func optionsByKind() map[plan.TriggerKind][]string {
	options := map[plan.TriggerKind][]string{}
	for _, key := range config.Keys(reflect.TypeFor[plan.Trigger]()) {
		for _, name := range key.Kinds() {
			kind := plan.TriggerKind(name)
			options[kind] = append(options[kind], key.Name)
		}
	}
	return options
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

	for i := range p.Tasks {
		if sensor := p.Tasks[i].WaitsFor; sensor != nil {
			d.prepareWait(sensor.Until, []int{sensor.Index})
		}
	}
	d.warnOfHopelessDeadlines()
	return d.refuseCertainExcess()
}

func (d *draft) resolveTrigger(path string, t *plan.Trigger) error {
	if t.Kind == "" {
		return d.Errorf(path, "a trigger needs a kind: schedule, event, readiness, sweep or updates")
	}
	if err := oneOf(d, path+".kind", &t.Kind, plan.TriggerKinds...); err != nil {
		return err
	}
	if err := d.refuseOtherKindsOptions(path, t.Kind); err != nil {
		return err
	}

	names := t.Sources
	if t.Of != nil {
		if err := d.checkCondition(path+".of", t.Of); err != nil {
			return err
		}
		names = t.Of.Sources()
	}
	if len(names) == 0 {
		names = d.sourceNames()
	}
	watches, err := d.findSources(path+".sources", names)
	if err != nil {
		return err
	}
	t.Watches = watches

	switch {
	case t.Kind == plan.Schedule:
		return d.resolveSchedule(path, t)
	case t.Kind == plan.Readiness:
		return d.resolveReadiness(path, t)
	case t.Kind == plan.Sweep && t.Every == 0:
		return d.Errorf(path+".every", "a sweep needs to know how often it looks, such as every: 6h")
	case t.Cursor != "":
		return d.checkCursor(path+".cursor", t)
	}
	return nil
}

// checkCursor makes sure that a cursor on the modified time has times to go by.
func (d *draft) checkCursor(path string, t *plan.Trigger) error {
	if err := oneOf(d, path, &t.Cursor, sweepCursors...); err != nil || t.Cursor != plan.ByModified {
		return err
	}

	for _, source := range d.result.plan.Sources {
		switch {
		case source.Record != nil && source.Record.BadModified != "":
			return d.Errorf(path, "the history of %.60q has a column modified_at that cannot be read: %s",
				source.Name, source.Record.BadModified)
		case source.Record == nil || !source.Record.HasModified:
			d.warnAt(path, "the source %.60q has no column modified_at, so each object counts as modified when it "+
				"arrives, and the cursor misses hardly any", source.Name)
		}
	}
	return nil
}

func (d *draft) checkCondition(path string, c *plan.Condition) error {
	if c.Source != "" {
		_, err := d.findSources(path, []string{c.Source})
		return err
	}
	if (len(c.Any) > 0) == (len(c.All) > 0) {
		return d.Errorf(
			path,
			"write a source's name, or one of any and all with a list, as in {any: [c, {all: [a, b]}]}",
		)
	}

	for i := range c.Any {
		if err := d.checkCondition(at(path, "any", i), &c.Any[i]); err != nil {
			return err
		}
	}
	for i := range c.All {
		if err := d.checkCondition(at(path, "all", i), &c.All[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) refuseOtherKindsOptions(path string, kind plan.TriggerKind) error {
	own := triggerOptions[kind]
	for _, other := range plan.TriggerKinds {
		for _, key := range triggerOptions[other] {
			if d.Has(at(path, key)) && !slices.Contains(own, key) {
				return d.Errorf(at(path, key),
					"%s belongs to the kind %s, and the kind %s takes %s: remove it, or add a second trigger",
					key, other, kind, words.List(own, "and"))
			}
		}
	}
	return nil
}

func (d *draft) resolveReadiness(path string, t *plan.Trigger) error {
	if t.OnTimeout != "" && t.Timeout == nil {
		return d.Errorf(path+".on_timeout", "on_timeout needs a timeout, such as timeout: 6h")
	}

	if err := d.checkUntil(path+".until", t.Until); err != nil {
		return err
	}
	d.prepareWait(t.Until, t.Watches)

	// A copy is checked, so that the trigger is still written without the default.
	action := t.OnTimeout
	return oneOf(d, path+".on_timeout", &action, timeoutActions...)
}

func (d *draft) checkUntil(path string, until plan.Until) error {
	isNegative := min(until.Rows, until.Bytes, until.Chunks) < 0
	isEmpty := d.Has(path) && until == plan.Until{}
	if isNegative || isEmpty {
		return d.Errorf(path, "until needs a count above zero, such as {rows: 200}")
	}
	return nil
}

// prepareWait is for a trigger or a sensor that waits for some sources.
func (d *draft) prepareWait(until plan.Until, sources []int) {
	// A history with neither totals nor markers has no manifest to wait for, so it is given one from hindsight.
	for _, index := range sources {
		source := &d.result.plan.Sources[index]
		if until.IsManifest() && source.Record != nil && !source.Record.Declares && !source.Record.HasMarkers {
			source.Hindsight = true
		}
	}
	d.warnIfNeverReady(until, sources)
}

// warnIfNeverReady looks for a condition that its sources cannot meet.
func (d *draft) warnIfNeverReady(until plan.Until, sources []int) {
	var hasRows, hasBytes bool
	for _, index := range sources {
		source := &d.result.plan.Sources[index]
		hasMarkers := false
		switch {
		case source.Record != nil:
			hasMarkers = source.Record.HasMarkers
			hasRows = hasRows || source.Record.HasRows
			hasBytes = hasBytes || source.Record.HasBytes
		case source.Draw != nil:
			hasMarkers = true
			hasRows = hasRows || source.Draw.Rows.Max > 0
			hasBytes = hasBytes || source.Draw.Bytes.Max > 0
		case source.Meters != nil:
			hasRows = true
		}

		if until.Sign == plan.Marker && !hasMarkers {
			d.warn("the source %q writes no _SUCCESS marker, so until: marker is never met", source.Name)
		}
	}

	if until.Rows > 0 && !hasRows {
		d.warn("no source gives a count of rows, so until: {rows: %d} is never met", until.Rows)
	}
	if until.Bytes > 0 && !hasBytes {
		d.warn("no source gives a size in bytes, so until: {bytes: %d} is never met", until.Bytes)
	}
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
