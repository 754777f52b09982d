package syncing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
)

// slotOf names a slot for some loads. The next run finds the one that a killed run made, since it comes to the same name.
func (s *Sync) slotOf(loads []*transfer.Load) (name string, group []string) {
	for _, l := range loads {
		group = append(group, l.Target.SQL())
	}
	slices.Sort(group)
	return "hatbus_" + transfer.Digest(append([]string{s.source.Identity().Lasting, s.target.Identity().Lasting}, group...)...), group
}

// chooseSlot gives the loads the slot that they have followed together, or else a new one. It reports whether that is new.
func (s *Sync) chooseSlot(loads []*transfer.Load) (regrouped bool, err error) {
	slot, group := s.slotOf(loads)
	first := loads[0].Saved
	for _, l := range loads {
		regrouped = regrouped || l.Saved == nil || !slices.Equal(l.Saved.Group, group) || l.Saved.Slot != first.Slot || l.Saved.Position != first.Position
		if l.Saved == nil || s.Resync {
			continue
		}
		if absent := slices.DeleteFunc(slices.Clone(l.Saved.Group), func(name string) bool { return slices.Contains(group, name) }); len(absent) > 0 {
			return false, fmt.Errorf("%s shares a slot with %s, which would lose its changes: name them all with --table, leave the others behind with --resync, or end that sync with --detach", l.Target, strings.Join(absent, ", "))
		}
	}
	if s.Method != plan.Log {
		slot, group = "", nil
	} else if !regrouped && !s.Resync {
		slot = first.Slot
	}
	for _, l := range loads {
		if l.Next.Slot, l.Next.Group = slot, group; l.Saved != nil && l.Saved.Slot != slot {
			l.Next.Former = l.Saved.Slot
		}
	}
	return regrouped && s.Method == plan.Log, nil
}

// release removes the slots that the loads have left. It is tried again before the next round, in case a kill came between.
func (s *Sync) release(ctx context.Context, loads []*transfer.Load, stateOf func(*transfer.Load) *transfer.State) error {
	for _, l := range loads {
		if state := stateOf(l); state != nil && state.Former != "" {
			if _, err := s.source.Release(ctx, state.Former); err != nil {
				return err
			}
		}
	}
	return nil
}

// Detach removes the tables' slots and publications from the source. The target keeps its rows, and forgets its place in the log.
func (s *Sync) Detach(ctx context.Context) (*Result, error) {
	s.Options = transfer.Options{Method: plan.Full, TargetTable: s.TargetTable, TargetSchema: s.TargetSchema}
	loads, err := s.describe(ctx, func(table string) (*transfer.Load, error) {
		if l, err := s.source.Describe(ctx, table); err == nil {
			return l, nil
		}
		// A slot outlives its table.
		return &transfer.Load{Relation: location.SplitName(table), Postgres: true}, nil
	})
	if err != nil {
		return nil, err
	}
	unsaved, _ := s.slotOf(loads)
	result, slots := &Result{}, []string{unsaved}
	for _, l := range loads {
		result.Tables = append(result.Tables, Table{Table: l.Name, Target: l.Target.String(), Method: plan.Log, Notes: []string{}})
		if l.Saved != nil {
			slots = append(slots, l.Saved.Slot, l.Saved.Former)
		}
	}
	for _, slot := range slots {
		if found, err := s.source.Release(ctx, slot); err != nil {
			return nil, err
		} else if found {
			result.Slot = &Slot{Name: slot, Removed: true}
		}
	}
	if loads = slices.DeleteFunc(loads, func(l *transfer.Load) bool { return l.Saved == nil }); len(loads) == 0 {
		return result, nil
	}
	for _, l := range loads {
		l.Next = *l.Saved
		l.Next.Slot, l.Next.Former, l.Next.Group = "", "", nil
	}
	if err := s.target.Inspect(ctx, loads); err != nil {
		return nil, err
	}
	return result, s.carry(ctx, loads, func(context.Context, []*transfer.Load, *transfer.Writer) error { return nil })
}
