package replicate

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// groupOf returns the sorted names of the target's tables.
func groupOf(plans []engine.Plan) []string {
	var group []string
	for _, plan := range plans {
		group = append(group, plan.Target.Relation.SQL())
	}
	slices.Sort(group)
	return group
}

// slotName names a new slot. The next run comes to the same name, and so finds a slot that a killed run has made.
func (s *Sync) slotName(group []string) string {
	parts := []string{s.source.Identity().Lasting, s.target.Identity().Lasting}
	return "hatbus_" + engine.Digest(append(parts, group...)...)
}

// chooseSlot gives the tables the slot that they have followed together, or else a new one, which it then reports.
// Under another method than Log, it gives them none.
func (s *Sync) chooseSlot(r *round) (regrouped bool, err error) {
	group := groupOf(r.plans)
	if err := checkNoneLeftBehind(r.plans, group); err != nil {
		return false, err
	}

	slot := ""
	if r.plans[0].Settings.Method == engine.Log {
		regrouped = !followedTogether(r.plans, group)
		resync := slices.ContainsFunc(r.plans, func(plan engine.Plan) bool { return plan.Settings.Resync })
		if regrouped || resync {
			slot = s.slotName(group)
		} else {
			slot = r.plans[0].Target.Saved.Slot
		}
		for i := range r.states {
			r.states[i].Group = group
		}
	}

	for i := range r.plans {
		r.plans[i].Slot = slot
		r.states[i].Slot = slot
		if saved := r.plans[i].Target.Saved; saved != nil && saved.Slot != slot {
			r.states[i].FormerSlot = saved.Slot
		}
	}
	return regrouped, nil
}

func followedTogether(plans []engine.Plan, group []string) bool {
	first := plans[0].Target.Saved
	for _, plan := range plans {
		saved := plan.Target.Saved
		if saved == nil || !slices.Equal(saved.Group, group) || saved.Slot != first.Slot || !bytes.Equal(saved.Position, first.Position) {
			return false
		}
	}
	return true
}

// checkNoneLeftBehind refuses to move a slot on while a table that follows it is not part of the round.
func checkNoneLeftBehind(plans []engine.Plan, group []string) error {
	for _, plan := range plans {
		settings := plan.Settings
		if plan.Target.Saved == nil || settings.Resync {
			continue
		}
		var absent []string
		for _, name := range plan.Target.Saved.Group {
			if _, named := slices.BinarySearch(group, name); !named {
				absent = append(absent, name)
			}
		}
		if absent != nil {
			return fmt.Errorf("%s shares a slot with %s, which would lose its changes: "+
				"name them all with %s, leave the others behind with %s, or end that sync with %s",
				plan.Target.Relation, strings.Join(absent, ", "), settings.Name("table"), settings.Name("resync"), settings.Name("detach"))
		}
	}
	return nil
}

// release removes a slot from the source, and reports whether there was one. The name may be empty.
func (s *Sync) release(ctx context.Context, slot string) (bool, error) {
	feed, hasLog := s.source.(engine.ChangeFeed)
	if slot == "" || !hasLog {
		return false, nil
	}
	return feed.Release(ctx, slot)
}

// Detach removes the tables' slots from the source. The target keeps its rows, and forgets its place in the log.
func (s *Sync) Detach(ctx context.Context) (*Result, error) {
	if err := s.openSource(ctx); err != nil {
		return nil, err
	}
	plans := s.describeEach(ctx)
	if err := s.inspect(ctx, plans); err != nil {
		return nil, err
	}

	result := &Result{}
	slots := []string{s.slotName(groupOf(plans))}
	var loaded []engine.Plan
	var states []engine.State
	for _, plan := range plans {
		result.Tables = append(result.Tables,
			Table{Table: plan.Source.Relation.Name, Target: plan.Target.Relation.String(), Method: engine.Log, Notes: []string{}})
		if plan.Target.Saved == nil {
			continue
		}
		state := *plan.Target.Saved
		slots = append(slots, state.Slot, state.FormerSlot)
		state.Slot = ""
		state.FormerSlot = ""
		state.Group = nil
		loaded = append(loaded, plan)
		states = append(states, state)
	}

	slices.Sort(slots)
	for _, slot := range slices.Compact(slots) {
		found, err := s.release(ctx, slot)
		if err != nil {
			return nil, err
		}
		if found {
			result.Slot = &Slot{Name: slot, Removed: true}
		}
	}
	if loaded == nil {
		return result, nil
	}

	if err := s.inspect(ctx, loaded); err != nil {
		return nil, err
	}
	_, err := s.carry(ctx, loaded, func(context.Context, *engine.Writer) ([]engine.State, error) { return states, nil })
	return result, err
}

// describeEach names each table as well as it can. A slot outlives its tables, so one that is gone is no error.
func (s *Sync) describeEach(ctx context.Context) []engine.Plan {
	var plans []engine.Plan
	for _, table := range s.Tables {
		settings := engine.Settings{
			Table:        table.Table,
			Method:       engine.Full,
			TargetTable:  table.TargetTable,
			TargetSchema: table.TargetSchema,
			Spell:        table.Spell,
		}
		relation := engine.SplitName(table.Table)
		description := engine.Description{Relation: relation, OwnSchema: relation.Schema}
		if found, err := s.source.Describe(ctx, []engine.Settings{settings}); err == nil {
			// With no columns, the target looks only at the table's state.
			description = engine.Description{Relation: found[0].Relation, OwnSchema: found[0].OwnSchema, Bulk: found[0].Bulk}
		}
		plans = append(plans, engine.Plan{Settings: settings, Source: description})
	}
	return plans
}
