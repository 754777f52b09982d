package replicate

import (
	"context"
	"fmt"
	"time"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/fold"
)

// verify compares the columns that were loaded with the snapshot that they were loaded from.
func (s *Sync) verify(ctx context.Context, r *round) error {
	for i, plan := range r.plans {
		var err error
		r.result.Tables[i].Verified, err = s.verifyTable(ctx, r, i)
		if err != nil {
			return fmt.Errorf("%s was loaded, but cannot be verified: %w", plan.Target.Relation, err)
		}
	}
	return nil
}

func (s *Sync) verifyTable(ctx context.Context, r *round, index int) (*reconcile.Result, error) {
	plan := &r.plans[index]
	source, err := s.source.OpenTable(ctx, index)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	target, err := s.target.OpenTable(ctx, index)
	if err != nil {
		return nil, err
	}
	defer target.Close()

	sides := [2]engine.Table{source, target}
	options := reconcile.Options{Key: r.states[index].Key, Zone: time.UTC, Progress: s.Progress}
	synced := plan.Source.Names(plan.Source.All())
	for _, side := range sides {
		for _, column := range side.Schema().Columns {
			if fold.Index(synced, column.Name) < 0 {
				options.Ignore = append(options.Ignore, column.Name)
			}
		}
	}
	return reconcile.Compare(ctx, sides, options)
}
