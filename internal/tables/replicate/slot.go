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

// maxSavedGroup is how many names of its group a table's state holds. With all of them, the states would grow with the
// square of the tables.
const maxSavedGroup = 16

// savedGroup returns the part of a group that a table's state holds: its own name and those that follow it, in a ring.
// So whichever tables are left out of a later round, one of those that remain names one of them.
func savedGroup(group []string, table engine.Relation) []string {
	if len(group) <= maxSavedGroup {
		return group
	}
	own, _ := slices.BinarySearch(group, table.SQL())
	part := make([]string, maxSavedGroup)
	for i := range part {
		part[i] = group[(own+i)%len(group)]
	}
	return part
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
			r.states[i].Group = savedGroup(group, r.plans[i].Target.Relation)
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
		if saved == nil || saved.Slot != first.Slot || !bytes.Equal(saved.Position, first.Position) {
			return false
		}
		// A state may also hold the whole of a large group.
		if !slices.Equal(saved.Group, savedGroup(group, plan.Target.Relation)) && !slices.Equal(saved.Group, group) {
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
				plan.Target.Relation, strings.Join(absent, ", "), settings.Name("table"), settings.Name("resync"),
				settings.Name("detach"))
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
