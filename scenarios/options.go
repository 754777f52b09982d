package scenarios

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/workers"
)

const defaultSeed = 20260218

// Options change a scenario as it is loaded. Most are the flags of the same name.
type Options struct {
	Seed *int64
	// Set holds settings as KEY=VALUE.
	Set []string
	// Triggers replace the scenario's. Each is YAML, such as "{kind: event, quiet: 15m}".
	Triggers []string

	// Arrivals is a recorded history to use in place of the scenario's source. "-" reads Stdin.
	Arrivals                   string
	Stdin                      io.Reader
	ListingTimezone, DateOrder string
	// These replace the calendar's settings.
	Timezone, Due, From, To, Every string

	// State is the folder of a "hatbus serve", whose record of the scenario is replayed in place of its sources.
	State string
	// Unaided leaves out of that record what was no trigger's doing: the reruns and cancels of operators, and the
	// periods that were due before the first start.
	Unaided bool

	// Explain is the label of a period whose story the result should tell.
	Explain string

	// NewTrigger makes a trigger of your own, anew for each simulation. It
	// replaces the scenario's triggers, and works beside those in Triggers.
	NewTrigger func() orchestrator.Trigger
	// Tasks decide, by name, how long the attempts of a task take and whether they fail.
	Tasks map[string]workers.Task
}

// altersScenario reports whether the options can change what a scenario does, beyond its seed and its dates.
func (o *Options) altersScenario() bool {
	return len(o.Set) > 0 || len(o.Triggers) > 0 || o.NewTrigger != nil || o.Arrivals != "" || o.Every != ""
}

// applyOptions writes the options into the file's settings. Options.Set comes after the others, and so overrides them.
func (d *draft) applyOptions() error {
	if d.with.Arrivals != "" && len(d.Sources) > 0 && d.Sources[0].Meters != nil {
		d.dropMeters()
	}
	if err := d.applyCalendarOptions(); err != nil {
		return err
	}
	if err := d.replaceTriggers(d.with.Triggers); err != nil {
		return err
	}

	// The defaults come before Options.Set, which may name a key inside one of them.
	if len(d.Sources) == 0 {
		d.Sources = []plan.Source{{}}
	}
	if len(d.Tasks) == 0 {
		d.Tasks = []plan.Task{{Name: "read"}}
	}
	if err := d.completeMigration(); err != nil {
		return err
	}

	for _, setting := range d.with.Set {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("--set %.80q has no value: write KEY=VALUE, such as write=append", setting)
		}
		if err := d.Set(fmt.Sprintf("--set %.80s", setting), key, value); err != nil {
			return err
		}
	}

	d.Seed = cmp.Or(d.with.Seed, d.Seed, new(int64(defaultSeed)))
	return nil
}

// dropMeters makes room for a history in a scenario of the water meters. The calendar, the tasks and the method belong
// to the meters, so only the triggers are kept.
func (d *draft) dropMeters() {
	if d.Ingest.Method != plan.ByPeriod && d.Ingest.Method != "" {
		d.warn("a history has no rows, so of %s only the trigger is kept, and not its method", d.Name)
	}

	d.file = file{Name: d.Name, Seed: d.Seed, Like: d.Like, Triggers: d.Triggers}
	for _, path := range []string{"calendar", "sources", "tasks", "ingest", "write"} {
		d.Forget(path)
	}
}

func (d *draft) applyCalendarOptions() error {
	flags := []struct{ name, value string }{
		{name: "timezone", value: d.with.Timezone},
		{name: "due", value: d.with.Due},
		{name: "from", value: d.with.From},
		{name: "to", value: d.with.To},
		{name: "every", value: d.with.Every},
	}
	for _, flag := range flags {
		if flag.value == "" {
			continue
		}
		if err := d.Set("--"+flag.name, "calendar."+flag.name, flag.value); err != nil {
			return err
		}
	}
	return nil
}

// replaceTriggers takes each text as --trigger does.
func (d *draft) replaceTriggers(texts []string) error {
	if len(texts) == 0 && d.with.NewTrigger == nil {
		return nil
	}

	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = triggerItems(strings.TrimSpace(text))
	}

	origin := fmt.Sprintf("--trigger %.200q", strings.Join(texts, ", "))
	return d.Set(origin, "triggers", "["+strings.Join(items, ", ")+"]")
}

// triggerItems turns a list of triggers, a trigger with or without its braces, or a kind, into items of a YAML list.
func triggerItems(text string) string {
	switch {
	case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		return text[1 : len(text)-1]
	case strings.HasPrefix(text, "{"):
		return text
	case strings.Contains(text, ":"):
		return "{" + text + "}"
	}
	return fmt.Sprintf("{kind: %q}", text)
}
