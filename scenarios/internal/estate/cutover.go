package estate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// cutoverProgress is what the conductor knows of the cutover. Each wave is one group of the state machine, which alone
// decides what is allowed.
type cutoverProgress struct {
	state *cutover.State
	// switched has, by wave, its first night on the new platform, or -1.
	switched []int
	// recorded has the waves and months whose clean tables have been recorded. Once is enough for the rules.
	recorded map[waveMonth]bool

	// uses has the last read of each old table. copiedBack lists those that the new platform still copies back.
	uses       map[int]cutover.Use
	copiedBack []int
	// viewReadAt has the last read of each table's legacy view, and viewDropped says which views are gone.
	viewReadAt  []event.Time
	viewDropped []bool
}

type waveMonth struct{ wave, month int }

func newCutoverProgress(e *Estate) cutoverProgress {
	return cutoverProgress{
		state:       cutover.NewState(e.ProofPeriods),
		switched:    slices.Repeat([]int{-1}, len(e.waves)),
		recorded:    map[waveMonth]bool{},
		uses:        map[int]cutover.Use{},
		viewReadAt:  slices.Repeat([]event.Time{calendar.Never}, e.Tables),
		viewDropped: make([]bool, e.Tables),
	}
}

func (c *Conductor) stamp(entry cutover.Entry) *cutover.Entry {
	entry.At = c.cause.At.Time()
	entry.Actor = "the plan"
	return &entry
}

// apply tells the state of something that has happened.
func (c *Conductor) apply(entry cutover.Entry) error { return c.state.Apply(c.stamp(entry)) }

// try takes a step if the rules and the guards allow it, and reports whether they do.
func (c *Conductor) try(entry cutover.Entry) (bool, error) {
	err := c.state.Take(c.stamp(entry))
	if errors.As(err, &cutover.Refusal{}) {
		return false, nil
	}
	return err == nil, err
}

// announce tells the sink of a step that has been taken.
func (c *Conductor) announce(step payload.Step) {
	c.emit(event.Cutover, c.cause.At, c.cause.Period, 0, new(event.Pack(&step)))
}

// addGroups makes a group of each wave. The last, which closes the books, needs a signature.
func (c *Conductor) addGroups() error {
	for i, w := range c.waves {
		entry := cutover.Entry{Action: cutover.Add, Group: fmt.Sprint("wave ", i+1)}
		entry.NeedsSignature = i == len(c.waves)-1
		step := payload.Step{Action: payload.Add, Wave: i}
		for table := w.first; table < w.end; table++ {
			entry.Tables = append(entry.Tables, strconv.Itoa(table))
			step.Tables = append(step.Tables, table)
		}

		if err := c.apply(entry); err != nil {
			return err
		}
		c.announce(step)
	}
	return nil
}

// openMonth switches the waves that may switch, opens the month of a night, and retires what can retire.
func (c *Conductor) openMonth(night int) error {
	month := c.monthOf[night]
	opening := payload.Step{Action: payload.Open, Month: month}
	for wave, group := range c.state.Groups {
		if err := c.trySwitch(wave, night); err != nil {
			return err
		}
		opening.New = append(opening.New, group.Next == cutover.New)
	}

	if err := c.apply(cutover.Entry{Action: cutover.Open, Period: c.periodOf(month)}); err != nil {
		return err
	}
	c.announce(opening)
	return c.retire(month)
}

// trySwitch switches a wave if it has started, all that it reads has switched, and the rules allow it.
func (c *Conductor) trySwitch(wave, night int) error {
	month := c.monthOf[night]
	isOnLegacy := func(other int) bool { return c.state.Groups[other].Next == cutover.Legacy }
	if !c.hasStarted(wave, month) || slices.ContainsFunc(c.waves[wave].needs, isOnLegacy) {
		return nil
	}

	group := c.state.Groups[wave].Name
	if err := c.apply(cutover.Entry{Action: cutover.Sign, Group: group}); err != nil {
		return err
	}
	allowed, err := c.try(cutover.Entry{Action: cutover.Switch, Group: group})
	if err != nil || !allowed {
		return err
	}

	c.switched[wave] = night
	c.announce(payload.Step{Action: payload.Switch, Month: month, Wave: wave})
	return nil
}

func (c *Conductor) closeMonth(month int) error {
	c.announce(payload.Step{Action: payload.Close, Month: month})
	return c.apply(cutover.Entry{Action: cutover.Close, Period: c.periodOf(month)})
}

// recordEvidence tells the rules of a comparison. One that left out stale tables can spoil its month, but cannot make
// it clean.
func (c *Conductor) recordEvidence(night int, commit *payload.Commit) error {
	key := waveMonth{wave: commit.Wave, month: c.monthOf[night]}
	period := c.periodOf(key.month)
	isFirstComplete := !c.recorded[key] && len(commit.Behind) == 0

	w := c.waves[commit.Wave]
	for table := w.first; table < w.end; table++ {
		differs := slices.Contains(commit.Tables, table)
		if !differs && !isFirstComplete {
			continue
		}

		// A batch may be so late that its old tables have retired.
		name := strconv.Itoa(table)
		if c.state.Admits(name, period) != nil {
			continue
		}

		evidence := &cutover.Evidence{Equal: !differs, AllowEmpty: true}
		entry := cutover.Entry{Action: cutover.Record, Table: name, Period: period, Evidence: evidence}
		if err := c.apply(entry); err != nil {
			return err
		}
	}

	if isFirstComplete {
		c.recorded[key] = true
	}
	return nil
}

// recordReads notes which old names the consumers have used on a day.
func (c *Conductor) recordReads(commit *payload.Commit) {
	for _, table := range commit.Tables {
		c.uses[table] = cutover.Use{LastRead: c.cause.At.Time()}
	}
	for _, table := range commit.Views {
		c.viewReadAt[table] = c.cause.At
	}
	c.copiedBack = commit.Downstream
}

// retire renames and drops the old tables and views of the waves that have switched, as far as the rules allow.
func (c *Conductor) retire(month int) error {
	for wave, g := range c.state.Groups {
		if c.switched[wave] < 0 {
			continue
		}

		tables := map[string][]int{}
		for place, t := range g.Tables {
			table := c.waves[wave].first + place
			actions, err := c.retireTable(table, t)
			if err != nil {
				return err
			}
			for _, action := range actions {
				tables[action] = append(tables[action], table)
			}
		}

		for _, action := range []string{payload.Rename, payload.Drop, payload.DropView} {
			if tables[action] != nil {
				c.announce(payload.Step{Action: action, Month: month, Wave: wave, Tables: tables[action]})
			}
		}
	}
	return nil
}

// retireTable returns the actions that it has taken on an old table and its legacy view. The view is dropped once the
// table has been renamed and the view too has had no reader for long enough. Under RetireByDate, readers are ignored.
func (c *Conductor) retireTable(table int, t *cutover.Table) (actions []string, err error) {
	use := c.uses[table]
	if slices.Contains(c.copiedBack, table) {
		use.Downstream = []string{"the copy back"}
	}
	viewReadAt := c.viewReadAt[table]
	viewIsQuiet := viewReadAt == calendar.Never || c.cause.At.Sub(viewReadAt) >= cutover.QuietDays*calendar.Day
	if c.Consumers.RetireByDate {
		use = cutover.Use{}
		viewIsQuiet = true
	}

	allowed, err := c.try(cutover.Entry{Action: cutover.Retire, Table: t.Name, Use: &use})
	if err != nil {
		return nil, err
	}

	stage := c.state.Stage(t)
	if allowed && stage == cutover.Renamed {
		actions = append(actions, payload.Rename)
	} else if allowed {
		actions = append(actions, payload.Drop)
	}

	isRetired := stage == cutover.Renamed || stage == cutover.Dropped
	if isRetired && viewIsQuiet && !c.viewDropped[table] {
		c.viewDropped[table] = true
		actions = append(actions, payload.DropView)
	}
	return actions, nil
}
