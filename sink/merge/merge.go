// Package merge opens the target of a sync.
//
// Deprecated: Writing rows takes types that are internal, so no other program can do it. Run "hatbus sync".
package merge

import (
	"context"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/registry"
)

// Open connects to a target.
func Open(ctx context.Context, where string, _ *engine.Settings) (engine.Target, error) {
	return registry.OpenTarget(ctx, where)
}
