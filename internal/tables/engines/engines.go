// Package engines lists the engines, and finds the one for a location. A new engine is added here.
package engines

import (
	"context"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/postgres"
	"github.com/hatbus/hatbus/internal/tables/engine/sqlite"
	"github.com/hatbus/hatbus/internal/tables/location"
)

var all = []engine.Engine{postgres.Engine{}, sqlite.Engine{}}

// find returns the engine that claims a location, if it has the optional interface T.
func find[T any](where string) (T, bool) {
	for _, candidate := range all {
		if candidate.Claims(where) {
			capable, ok := candidate.(T)
			return capable, ok
		}
	}
	var none T
	return none, false
}

func errNoDatabase(where string) error {
	return fmt.Errorf("%s is no database: write sqlite:PATH or postgres://USER@HOST/DATABASE", location.Redact(where))
}

// CheckPair refuses locations that tables cannot be synced from and to. It opens neither.
func CheckPair(source, target string) error {
	if _, ok := find[engine.SourceOpener](source); !ok {
		return errNoDatabase(source)
	}
	if _, ok := find[engine.TargetOpener](target); !ok {
		return errNoDatabase(target)
	}
	return nil
}

// OpenSource connects to a place that tables are synced from.
func OpenSource(ctx context.Context, where string, notify func(string)) (engine.Source, error) {
	opener, ok := find[engine.SourceOpener](where)
	if !ok {
		return nil, errNoDatabase(where)
	}
	return opener.OpenSource(ctx, where, notify)
}

// OpenTarget connects to a place that tables are synced to.
func OpenTarget(ctx context.Context, where string) (engine.Target, error) {
	opener, ok := find[engine.TargetOpener](where)
	if !ok {
		return nil, errNoDatabase(where)
	}
	return opener.OpenTarget(ctx, where)
}

// Transient reports whether an error of any engine goes away by itself.
func Transient(err error) bool {
	return slices.ContainsFunc(all, func(e engine.Engine) bool { return e.Transient(err) })
}
