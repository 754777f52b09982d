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

// cutting is what the conductor knows of the cutover. Each wave is a group of the state machine, which alone says what is allowed.
type cutting struct {
	state *cutover.State
	// switched has the first night that each wave was the new platform's, or -1.
	switched []int
	// recorded has the waves and months whose clean tables have been recorded. Once is enough for the rules.
	recorded map[[2]int]bool
	// uses has the last read of each old table, and copiedBack those that the copy back still feeds.
	uses       map[int]cutover.Use
	copiedBack []int
	// viewReadAt has the last read of each table's legacy view, and viewDropped those that are gone.
	viewReadAt  []event.Time
	viewDropped []bool
}

func newCutting(e *Estate) cutting {
	return cutting{
		state:       cutover.NewState(e.ProofPeriods),
		switched:    slices.Repeat([]int{-1}, len(e.waves)),
		recorded:    map[[2]int]bool{},
		uses:        map[int]cutover.Use{},
		viewReadAt:  slices.Repeat([]event.Time{calendar.Never}, e.Tables),
		viewDropped: make([]bool, e.Tables),
	}
}

func (c *conductor) stamp(entry cutover.Entry) *cutover.Entry {
	entry.At = c.cause.At.Time()
	entry.Actor = "the plan"
	return &entry
}

// apply tells the state of something that has happened.
func (c *conductor) apply(entry cutover.Entry) error { return c.state.Apply(c.stamp(entry)) }

// try takes a step if the rules and the guards allow it, and reports whether they do.
func (c *conductor) try(entry cutover.Entry) (bool, error) {
	err := c.state.Take(c.stamp(entry))
	if errors.As(err, &cutover.Refusal{}) {
		return false, nil
	}
	return err == nil, err
}

func (c *conductor) announce(step payload.Step) {
	c.emit(event.Cutover, c.cause.At, c.cause.Period, 0, new(event.Pack(&step)))
}

func (c *conductor) addGroups() error {
	for i, w := range c.waves {
		entry, step := cutover.Entry{Action: cutover.Add, Group: fmt.Sprint("wave ", i+1), NeedsSignature: i == len(c.waves)-1}, payload.Step{Action: payload.Add, Wave: i}
		for table := w.first; table < w.end; table++ {
			entry.Tables, step.Tables = append(entry.Tables, strconv.Itoa(table)), append(step.Tables, table)
		}
		if err := c.apply(entry); err != nil {
			return err
		}
		c.announce(step)
	}
	return nil
}

// openMonth first switches each wave that has started, once all that it reads has switched and the rules let it.
func (c *conductor) openMonth(night int) error {
	month, groups := c.months[night], c.state.Groups
	step := payload.Step{Action: payload.Open, Month: month}
	for i, g := range groups {
		if c.Waves[i] <= month+1 && !slices.ContainsFunc(c.waves[i].needs, func(need int) bool { return groups[need].Next == cutover.Legacy }) {
			if err := c.apply(cutover.Entry{Action: cutover.Sign, Group: g.Name}); err != nil {
				return err
			}
			if allowed, err := c.try(cutover.Entry{Action: cutover.Switch, Group: g.Name}); err != nil {
				return err
			} else if allowed {
				c.switched[i] = night
				c.announce(payload.Step{Action: payload.Switch, Month: month, Wave: i})
			}
		}
		step.New = append(step.New, g.Next == cutover.New)
	}
	if err := c.apply(cutover.Entry{Action: cutover.Open, Period: c.first + cutover.Period(month)}); err != nil {
		return err
	}
	c.announce(step)
	return c.retire(month)
}

func (c *conductor) closeMonth(month int) error {
	c.announce(payload.Step{Action: payload.Close, Month: month})
	return c.apply(cutover.Entry{Action: cutover.Close, Period: c.first + cutover.Period(month)})
}

// record tells the rules of a comparison. One that left out stale tables can spoil its month, but not make it clean.
func (c *conductor) record(night int, commit *payload.Commit) error {
	w, key := c.waves[commit.Wave], [2]int{commit.Wave, c.months[night]}
	first := !c.recorded[key] && len(commit.Behind) == 0
	for table := w.first; table < w.end; table++ {
		// A batch may be so late that its old tables have retired.
		name, period, differs := strconv.Itoa(table), c.first+cutover.Period(key[1]), slices.Contains(commit.Tables, table)
		if (differs || first) && c.state.Admits(name, period) == nil {
			if err := c.apply(cutover.Entry{Action: cutover.Record, Table: name, Period: period, Evidence: &cutover.Evidence{Equal: !differs, AllowEmpty: true}}); err != nil {
				return err
			}
		}
	}
	c.recorded[key] = c.recorded[key] || first
	return nil
}

func (c *conductor) noteUse(commit *payload.Commit) {
	for _, table := range commit.Tables {
		c.uses[table] = cutover.Use{LastRead: c.cause.At.Time()}
	}
	for _, table := range commit.Views {
		c.viewReadAt[table] = c.cause.At
	}
	c.copiedBack = commit.Downstream
}

// retire takes the old names of each wave that has switched as far as they may go.
func (c *conductor) retire(month int) error {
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

// retireTable returns the actions that it has taken on an old table and its legacy view. The view goes after the
// table has been renamed, once it too has had no reader for long enough. By date, no reader counts for either.
func (c *conductor) retireTable(table int, t *cutover.Table) (actions []string, err error) {
	use := c.uses[table]
	if slices.Contains(c.copiedBack, table) {
		use.Downstream = []string{"the copy back"}
	}
	viewIsQuiet := c.viewReadAt[table] == calendar.Never || c.cause.At.Sub(c.viewReadAt[table]) >= cutover.QuietDays*calendar.Day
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
