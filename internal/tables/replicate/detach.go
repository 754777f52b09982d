package replicate

import (
	"context"
	"slices"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// Detach removes the tables' slots from the source. The target keeps its rows, and forgets its place in the log.
func (s *Sync) Detach(ctx context.Context) (*Result, error) {
	if err := s.openSource(ctx); err != nil {
		return nil, err
	}
	plans := s.nameTables(ctx, s.Tables)
	if err := s.inspect(ctx, plans); err != nil {
		return nil, err
	}

	result := &Result{}
	slots := []string{s.slotName(groupOf(plans))}
	var loaded []engine.Plan
	var states []engine.State
	for _, plan := range plans {
		result.Tables = append(result.Tables,
			Table{
				Table:  plan.Source.Relation.Name,
				Target: plan.Target.Relation.String(),
				Method: engine.Log,
				Notes:  []string{},
			})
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

// nameTables names each table as well as it can. A slot outlives its tables, so one that is gone is no error: the list
// is then halved until that table stands alone.
func (s *Sync) nameTables(ctx context.Context, tables []engine.Settings) []engine.Plan {
	var settings []engine.Settings
	for _, table := range tables {
		settings = append(settings, engine.Settings{
			Table:        table.Table,
			Method:       engine.Full,
			TargetTable:  table.TargetTable,
			TargetSchema: table.TargetSchema,
			Spell:        table.Spell,
		})
	}

	found, err := s.source.Describe(ctx, settings)
	if err != nil && len(tables) > 1 {
		half := len(tables) / 2
		return append(s.nameTables(ctx, tables[:half]), s.nameTables(ctx, tables[half:])...)
	}
	if err != nil {
		relation := engine.SplitName(tables[0].Table)
		found = []engine.Description{{Relation: relation, OwnSchema: relation.Schema}}
	}

	var plans []engine.Plan
	for i, table := range found {
		// With no columns, the target looks only at the table's state.
		named := engine.Description{Relation: table.Relation, OwnSchema: table.OwnSchema, Bulk: table.Bulk}
		plans = append(plans, engine.Plan{Settings: settings[i], Source: named})
	}
	return plans
}
