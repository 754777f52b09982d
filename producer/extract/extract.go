// Package extract opens the source of a sync.
//
// Deprecated: Reading rows takes types that are internal, so no other program can do it. Run "hatbus sync".
package extract

import (
	"context"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/registry"
)

// source is what can be done with a source from outside hatbus.
type source interface {
	Identity() engine.Identity
	// Release removes a slot and its publication, and reports whether there were any.
	Release(ctx context.Context, slot string) (bool, error)
	Close()
}

type opened struct{ engine.Source }

func (o opened) Release(ctx context.Context, slot string) (bool, error) {
	feed, hasLog := o.Source.(engine.ChangeFeed)
	if !hasLog {
		return false, nil
	}
	return feed.Release(ctx, slot)
}

// Open connects to a source.
func Open(ctx context.Context, where string, _ *engine.Settings) (source, error) {
	connected, err := registry.OpenSource(ctx, where, func(string) {})
	if err != nil {
		return nil, err
	}
	return opened{Source: connected}, nil
}
